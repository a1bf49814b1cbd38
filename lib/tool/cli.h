/* Option tables: one table gives both the parsing and the help. */
#pragma once
#include "base/buf.h"

/* Exactly one of the pointers is set.  A table ends with { 0 }. */
struct cli_option {
	const char *name; /* without dashes; NULL if there is only a letter */
	char letter;
	const char *value; /* the value's name in the help; NULL for a flag */
	const char *help;
	bool *flag;
	const char **string;
	struct strvec *list;
	struct strvec *pairs; /* K=V */
	long long *duration_ms, *size, *count;
	long long *number; /* a count that may be zero */
};

/*
 * Parses against a NULL-ended list of tables.  With command set, the first operand ends the
 * options.  After a mistake it reads on, so that the caller still learns how to report it.
 */
int cli_parse(char **argv, const struct cli_option *const *tables, bool command,
    struct strvec *operands, struct error *err);
/* The name of an option of this table that the command line used, or NULL. */
const char *cli_used(const struct cli_option *table);
void cli_help(struct buf *out, const struct cli_option *const *tables);
