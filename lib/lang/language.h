/* A language from share/languages.json, and what its patterns say about a piece of code. */
#pragma once
#include <regex.h>

#include "json/json.h"

enum language_pattern {
	LINE_IS_CODE,      /* as opposed to prose or output */
	LINE_DEFINES,      /* a function or class; the last group is its name */
	LINE_IMPORTS,      /* at the top level */
	LINE_ENDS_IMPORTS, /* later imports may depend on it, and so cannot be tried alone */
	LANGUAGE_PATTERNS
};

struct language {
	const char *name;
	jv entry;
	regex_t patterns[LANGUAGE_PATTERNS];
	int compiled;
};

#define LANGUAGE_AUTO __attribute__((cleanup(language_release)))
/* By name or alias; with name NULL by the file's ending; else Python. */
int language_find(const char *name, const char *file, struct language *language, struct error *err);
void language_release(struct language *language);

bool language_is_tag(const struct language *language, const char *tag);
/* The start of the first line that looks like code, or NULL. */
const char *language_first_code(const struct language *language, const char *text);
/* The names that the code defines, as an array. */
jv language_definitions(const struct language *language, const char *code);
void language_imports(const struct language *language, const char *code, struct buf *imports);
/* The entry's "command" or "check" with the file filled in, or null. */
jv language_command(const struct language *language, const char *key, const char *file);
