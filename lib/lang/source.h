/* A piece of code, cut into its top-level statements. */
#pragma once
#include "lang/language.h"

/* Offsets into the text.  A statement includes the comments above it and the blank lines below. */
struct statement {
	size_t start, code, end;
};

struct source {
	const struct language *language;
	const char *text; /* borrowed */
	char *mask;       /* see syntax.h */
	struct statement *statements;
	size_t count;
	bool unfinished; /* the code clearly stops in the middle of a statement */
};

#define SOURCE_AUTO __attribute__((cleanup(source_release)))
#define EACH_STATEMENT(each, source)                                                               \
	for (const struct statement *each = (source)->statements;                                  \
	     each < (source)->statements + (source)->count; each++)
struct source source_read(const struct language *language, const char *text);
void source_release(struct source *source);
/* Whether the source has anything besides comments. */
bool source_has_code(const struct source *source);

bool statement_is_import(const struct source *source, const struct statement *statement);
/* Like language_head_rank(), but a string counts only if it is the whole statement. */
int statement_head_rank(const struct source *source, const struct statement *statement);
/* Returns the first name that the statement defines, or null. */
jv statement_name(const struct source *source, const struct statement *statement);
/* Appends the statement's text, and a newline if it lacks one. */
void statement_write(const struct source *, const struct statement *, struct buf *out);
