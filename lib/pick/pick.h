/* Chooses what a model is first shown of a repository. */
#pragma once
#include "repo/repo.h"

struct pick_request {
	long long budget; /* in characters */
	struct strvec named;
};

/* Adds to the record's "files", and sets "sbx_repo".  The repository must have been listed. */
int pick(struct repo *repo, const struct pick_request *request, jv *record, struct error *err);
