/*
 * Compares a program's output with the expected answer as both stream by, in bounded memory.
 * sbx-cases(7) gives the rules.
 */
#pragma once
#include "base/buf.h"

struct compare_rule {
	enum { COMPARE_TOKENS, COMPARE_EXACT, COMPARE_NUMBERS } kind;
	double tolerance;
};
/* Parses "tokens", "exact" or a tolerance.  Returns -1 if the text is none of them. */
int compare_parse_rule(const char *text, struct compare_rule *rule);

/* A longer token is compared in pieces, and is never a number. */
#define COMPARE_PIECE 1024

struct compare_token {
	char text[COMPARE_PIECE + 1];
	size_t len;
};

/* Set the first four members, and leave the others zero. */
struct comparison {
	struct compare_rule rule;
	int fd;             /* the answer's file, or -1 */
	const char *answer; /* without a file, the answer; later, the part not yet compared */
	size_t left;

	struct buf read;
	int read_error;
	bool started;
	bool continued;    /* `got` is not the first piece of its token. */
	bool line_is_open; /* The last byte compared was not a newline. */
	/* Once this is set, the rest describes the first difference. */
	bool differs;
	long long line, column; /* in the output, from 0; the column counts tokens, or else bytes */
	struct compare_token expected, got;
};

#define COMPARISON_AUTO __attribute__((cleanup(compare_release)))
void compare_add(struct comparison *, const char *output, size_t len);
/* Call it after the last output.  Returns -1 with errno set if the answer could not be read. */
int compare_end(struct comparison *);
/* Appends where the two first differ, as in: line 2, token 1: expected "3" but got "4" */
void compare_describe(const struct comparison *, struct buf *out);
void compare_release(struct comparison *);
