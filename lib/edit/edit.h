/* Applies the edits in a model's reply to a record's files.  sbx-edits(7) has the rules. */
#pragma once
#include "json/json.h"

struct edit_rules {
	/*
	 * Finds a file that the record lacks.  Returns 1 and sets *entry, 0 if the file may be
	 * created, or -1.  May be NULL.
	 */
	int (*load)(const struct edit_rules *, const char *path, jv *entry, struct error *);
	bool keep_tests;   /* Existing tests and test configuration stay as they are. */
	const char *check; /* the check's shell line or suite path, or NULL */
};

enum { EDIT_APPLIED, EDIT_NONE };

/*
 * Sets files, sbx_edit.originals and solution {prefix, patch, ignored}.  If it finds no edits, or
 * fails with edit_failed, the record stays as it was.
 */
int edit_apply(jv *record, const char *reply, const struct edit_rules *, struct error *);
