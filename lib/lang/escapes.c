#include "lang/escapes.h"

#include <string.h>

#include "base/text.h"

/*
 * Whether the code is all on one line, with a \n outside its strings.  If that line is one
 * comment, which would hide the whole program, any \n counts.
 */
static bool
is_escaped_twice(const struct language *language, const char *code)
{
	if (!text_is_blank(code + line_length(code)))
		return false;

	AUTO_FREE char *mask = lexer_text(&(struct lexer){ &language->syntax }, code);
	const char *seen = mask[strspn(mask, MASK_BLANKS)] ? mask : code;

	for (; (seen = strchr(seen, '\\')) && seen[1]; seen += 2)
		if (seen[1] == 'n')
			return true;
	return false;
}

static bool
has_plain_quote(const char *code)
{
	for (; *code && *code != '"'; code++)
		code += code[0] == '\\' && code[1];
	return *code;
}

/* If some quote has no backslash, only the newlines and tabs were escaped twice. */
static char *
unescape(const char *code)
{
	const char *from = has_plain_quote(code) ? "nt" : "nt\"\\", *to = "\n\t\"\\";
	struct buf out = { 0 };

	for (size_t len; *code; code += len) {
		const char *known = code[0] == '\\' && code[1] ? strchr(from, code[1]) : NULL;

		len = code[0] == '\\' && code[1] ? 2 : 1;
		if (known)
			buf_add(&out, &to[known - from], 1);
		else
			buf_add(&out, code, len);
	}
	return out.data;
}

/* Turns newlines inside one-line strings into escapes, if that closes every string. */
static char *
escape_broken_strings(const struct language *language, const char *code)
{
	struct lexer lexer = { &language->syntax, .stretch = true };
	AUTO_FREE char *mask = lexer_text(&lexer, code);
	struct buf out = { 0 };

	if (!strchr(mask, MASK_BREAK) || !lexer_is_at_top(&lexer))
		return xformat("%s", code);
	for (size_t at = 0; code[at]; at++)
		if (code[at] == '\n' && mask[at] == MASK_BREAK)
			buf_add_string(&out, "\\n");
		else
			buf_add(&out, code + at, 1);
	return out.data;
}

char *
escapes_mend(const struct language *language, const char *code)
{
	if (!language->syntax.described)
		return xformat("%s", code);

	AUTO_FREE char *once = is_escaped_twice(language, code) ? unescape(code) : NULL;

	return escape_broken_strings(language, once ? once : code);
}
