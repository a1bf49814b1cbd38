/* A language from languages.json, and the patterns that classify its lines (sbx-languages(7)). */
#pragma once
#include "lang/syntax.h"

#define WORD_SCRIPT "{script:"
#define WORD_HELPER "{helper:"

enum language_pattern {
	LINE_IS_CODE,         /* as opposed to prose or output */
	LINE_DEFINES,         /* a function or class; the last group is its name */
	LINE_IMPORTS,         /* at the top level */
	LINE_ENDS_IMPORTS,    /* later imports may depend on it, so they cannot run alone */
	LINE_IMPORTS_PACKAGE, /* the last group is a package's name, or dots for the file's own */
	LINE_IS_UNFINISHED,   /* its statement must go on */
	LINE_CONTINUES,       /* it belongs to the statement above, though it is not indented */
	LINE_IS_INSTRUCTION,  /* a command for the reader, which installs or starts something */
	LINE_IS_HEAD,         /* the first pattern for lines that must precede the imports */
	LANGUAGE_PATTERNS = LINE_IS_HEAD + 8
};

struct language {
	const char *name;
	jv entry;
	jv scripts; /* the text for each {script:PATH} and {helper:PATH} in its commands */
	struct syntax syntax;
	regex_t patterns[LANGUAGE_PATTERNS];
	int compiled;
};

#define LANGUAGE_AUTO __attribute__((cleanup(language_release)))
/*
 * Finds a language by its name or an alias.  If name is NULL, the file's ending decides, and the
 * default is Python.  Initialise *language to { 0 }.  Any thread may call this.
 */
int language_find(const char *name, const char *file, struct language *language, struct error *err);
/* The same, for a caller that needs none of its commands. */
int language_find_entry(const char *name, const char *file, struct language *, struct error *err);
/* Compiles the syntax and the patterns, which everything that reads code needs. */
int language_load_patterns(struct language *language, struct error *err);
void language_release(struct language *language);

/* Whether a block's tag is the language's name, an alias, or a file name with its ending. */
bool language_is_tag(const struct language *language, const char *tag);
/* Whether the first line of the text matches the pattern. */
bool language_matches(const struct language *, enum language_pattern, const char *line);
/* Returns the text of the last group that matched in that line, or null. */
jv language_capture(const struct language *, enum language_pattern, const char *line);
/* Returns the line's rank, from 0, among those that must precede the imports, or -1. */
int language_head_rank(const struct language *language, const char *line);
/*
 * Returns one of the entry's commands with the file filled in, or null.  An entry without "command"
 * has one that builds and then runs.
 */
jv language_command(const struct language *language, const char *key, const char *file);
