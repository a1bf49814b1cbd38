/* A language from languages.json, and what its patterns say about a line.  See sbx-languages(7). */
#pragma once
#include "lang/syntax.h"

enum language_pattern {
	LINE_IS_CODE,         /* as opposed to prose or output */
	LINE_DEFINES,         /* a function or class; the last group is its name */
	LINE_IMPORTS,         /* at the top level */
	LINE_ENDS_IMPORTS,    /* later imports may depend on it, and so cannot be tried alone */
	LINE_IMPORTS_PACKAGE, /* the last group is a package's name, or dots for the file's own */
	LINE_IS_UNFINISHED,   /* its statement must go on */
	LINE_IS_INSTRUCTION,  /* a command for the reader, which installs or starts something */
	LINE_IS_HEAD,         /* the first of those that must precede the imports, in their order */
	LANGUAGE_PATTERNS = LINE_IS_HEAD + 8
};

struct language {
	const char *name;
	jv entry;
	jv scripts; /* the text for each {script:PATH} in its commands */
	struct syntax syntax;
	regex_t patterns[LANGUAGE_PATTERNS];
	int compiled;
};

#define LANGUAGE_AUTO __attribute__((cleanup(language_release)))
/* By name or alias; with name NULL by the file's ending; else Python.  Start from { 0 }. */
int language_find(const char *name, const char *file, struct language *language, struct error *err);
void language_release(struct language *language);

/* Whether a block with this tag is in the language: its name, an alias, or a file's name. */
bool language_is_tag(const struct language *language, const char *tag);
/* Looks at the text's first line. */
bool language_matches(const struct language *, enum language_pattern, const char *line);
/* What the last group that took part matched in that line, or null. */
jv language_capture(const struct language *, enum language_pattern, const char *line);
/* The line's place among those that must precede the imports, from 0; or -1. */
int language_head_rank(const struct language *language, const char *line);
/* One of the entry's commands with the file filled in, or null. */
jv language_command(const struct language *language, const char *key, const char *file);
