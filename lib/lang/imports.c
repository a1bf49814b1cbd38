#include "lang/imports.h"

#include <string.h>

#include "base/text.h"
#include "lang/source.h"

/* Up to a semicolon or the line's end, but not while a bracket is open. */
static size_t
import_length(const char *mask)
{
	const char *at = mask;

	for (int open = 0; *at && (open > 0 || !strchr(";\r\n", *at)); at++)
		open += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
	return at - mask;
}

static bool
starts_in_code(const char *mask, size_t line)
{
	return (line == 0 || mask[line - 1] == '\n') && mask[line] != MASK_COMMENT;
}

void
imports_find(const struct language *language, const char *code, struct buf *imports)
{
	AUTO_FREE char *mask = lexer_text(&(struct lexer){ &language->syntax }, code);

	for (size_t at = 0; code[at]; at += line_length(code + at)) {
		if (!starts_in_code(mask, at))
			continue;
		if (language_matches(language, LINE_IMPORTS, code + at)) {
			size_t len = import_length(mask + at);

			buf_format(
			    imports, "%s%.*s", imports->len ? "\n" : "", (int)len, code + at);
			at += len;
		}
		if (language_matches(language, LINE_ENDS_IMPORTS, code + at))
			return;
	}
}

bool
imports_own_package(const struct language *language, const char *code)
{
	const char *file = language->file ? language->file : "";

	while (text_starts(file, "./"))
		file += 2;
	if (!strchr(file, '/'))
		return false;

	AUTO_FREE char *mask = lexer_text(&(struct lexer){ &language->syntax }, code);
	AUTO_FREE char *path = xformat("/%s", file);

	for (size_t at = 0; code[at]; at += line_length(code + at)) {
		JSON_AUTO jv name = starts_in_code(mask, at)
		    ? language_capture(language, LINE_IMPORTS_PACKAGE, code + at)
		    : jv_null();
		AUTO_FREE char *directory = xformat("/%s/", json_string(name, ""));

		if (json_length(name) && (directory[1] == '.' || strstr(path, directory)))
			return true;
	}
	return false;
}
