/* Option tables.  One table drives both the parsing and the help. */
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
 * Parses argv by a NULL-terminated list of tables.  If command is set, the first operand ends the
 * options.  Parsing continues after a mistake, because later options can affect how it is reported.
 */
int cli_parse(char **argv, const struct cli_option *const *tables, bool command,
    struct strvec *operands, struct error *err);
/* Returns the name of an option from this table that was given, or NULL. */
const char *cli_used(const struct cli_option *table);
void cli_help(struct buf *out, const struct cli_option *const *tables);
