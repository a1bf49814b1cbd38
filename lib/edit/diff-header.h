/* The lines of a unified diff that name its file, with or without those that git adds. */
#pragma once
#include "edit/reader.h"

struct diff_header {
	const char *old, *new; /* NULL if not given */
	bool git, creates, deletes, renames;
	struct line mode;
};

/* Whether the lines "--- OLD" and "+++ NEW" start at the index. */
bool diff_labels_at(const struct reader *reader, size_t at);
/* Reads the header at reader->at, if there is one, and moves past it. */
int diff_read_header(struct reader *reader, struct diff_header *header);
