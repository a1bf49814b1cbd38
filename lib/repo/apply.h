/* Writes a record's edits into a repository. */
#pragma once
#include "repo/repo.h"

/*
 * Changes each file of sbx_edit.originals into its entry of "files", or changes nothing.  Fails
 * with conflict if a file is neither as it first was nor as it is to become.
 */
int repo_apply(const struct repo *repo, jv record, struct error *err);
