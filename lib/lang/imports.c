#include "lang/imports.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "lang/source.h"

/* An import ends at a semicolon or at the end of its line, but not while a bracket is open. */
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
	return line == 0 || mask[line - 1] == '\n';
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

static bool
says_none(const char *words)
{
	return strcasecmp(words, "none") == 0 || strcasecmp(words, "n/a") == 0 ||
	    strcmp(words, "null") == 0 || strcmp(words, "[]") == 0 ||
	    strncasecmp(words, "no import", strlen("no import")) == 0;
}

/* A module's name may look like java.util.*, std::io, bits/stdc++.h or Foo\Bar. */
static size_t
name_length(const char *name)
{
	size_t len = 0;

	while (is_word_byte(name[len]) || (name[len] && strchr(len ? "./*+:\\" : "./", name[len])))
		len++;
	return len;
}

char *
imports_spell_out(const struct language *language, const char *imports)
{
	const char *form = json_string(language->entry, "import_form"),
	           *slot = strstr(form, "{name}");
	AUTO_FREE char *words = text_trim(imports, strlen(imports));
	BUF_AUTO struct buf lines = { 0 };

	if (says_none(words))
		return xformat("%s", "");
	for (const char *name = words, *end; slot && *name; name = end + strspn(end, ", \t\n")) {
		const char *rest = slot + strlen("{name}");
		/* A name may already have the quotes that the form would give it. */
		bool quoted = slot > form && slot[-1] != ' ' && *name == slot[-1];
		size_t len = name_length(name += quoted);

		end = name + len + (quoted && name[len] && name[len] == *rest);
		if (!len || !strchr(",\n", *end))
			return xformat("%s", imports);
		buf_format(&lines, "%s%.*s%.*s%s", lines.len ? "\n" : "", (int)(slot - form), form,
		    (int)len, name, rest);
	}
	return xformat("%s", slot ? buf_string(&lines) : imports);
}

bool
imports_own_package(const struct language *language, const char *file, const char *code)
{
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
