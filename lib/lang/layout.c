#include "lang/layout.h"

#include <string.h>

#include "base/text.h"
#include "lang/imports.h"
#include "lang/source.h"

#define BLANKS " \t\r\n"

static void
replace(struct buf *program, struct buf *text)
{
	buf_release(program);
	*program = *text;
	*text = (struct buf){ 0 };
}

/* Returns the length of the opening and the blanks around it, if the line starts with it. */
static size_t
opening_length(const struct language *language, const char *line)
{
	const char *opening = json_string(language->entry, "opening");
	size_t len = strspn(line, " \t");

	if (!*opening || !text_starts(line + len, opening) ||
	    is_word_byte(line[len + strlen(opening)]))
		return 0;
	len += strlen(opening);
	len += strspn(line + len, " \t\r");
	return len + (line[len] == '\n');
}

char *
layout_unwrap(const struct language *language, const char *code)
{
	const char *closing = json_string(language->entry, "closing");
	size_t blanks = strspn(code, BLANKS), opening = opening_length(language, code + blanks);

	if (!*closing)
		return xformat("%s", code);
	code += opening ? blanks + opening : 0;

	size_t len = strlen(code);

	while (len > 0 && strchr(BLANKS, code[len - 1]))
		len--;
	if (len >= strlen(closing) && text_starts(code + len - strlen(closing), closing))
		return xformat("%.*s", (int)(len - strlen(closing)), code);
	return xformat("%s", code);
}

/* Blocks that were joined, or a model's afterthought, leave imports in the middle. */
static void
raise_imports(const struct language *language, struct buf *program)
{
	SOURCE_AUTO struct source source = source_read(language, program->data);
	BUF_AUTO struct buf late = { 0 }, rest = { 0 }, whole = { 0 };
	bool begun = false;

	EACH_STATEMENT (each, &source) {
		bool is_import = statement_is_import(&source, each);

		statement_write(&source, each, begun && is_import ? &late : &rest);
		if (!begun && !is_import) {
			JSON_AUTO jv name = statement_name(&source, each);

			begun = json_has(name, "");
		}
	}
	if (!late.len)
		return;
	imports_join(language, late.data, rest.data, &whole);
	replace(program, &whole);
}

/* Copies the program without repeats of its opening.  Returns whether its code starts with one. */
static bool
drop_repeats(const struct language *language, const char *text, struct buf *out)
{
	const char *closing = json_string(language->entry, "closing");
	AUTO_FREE char *mask = lexer_text(&(struct lexer){ &language->syntax }, text);
	bool is_open = false, opened = false, closed = false;

	for (size_t at = 0, len; (len = line_length(text + at)); at += len) {
		AUTO_FREE char *line = memcpy(xrealloc(NULL, len + 1), mask + at, len);

		line[len] = '\0';

		size_t repeat = is_open ? opening_length(language, line) : 0;
		const char *end = *closing ? strstr(line, closing) : NULL;

		buf_add(out, text + at + repeat, len - repeat);
		is_open |= language_matches(language, LINE_IS_HEAD, line + strspn(line, " \t"));
		opened |= is_open && !closed;
		closed |= end != NULL;
		is_open &= !end;
	}
	return opened;
}

static void
mend_opening(const struct language *language, struct buf *program)
{
	BUF_AUTO struct buf single = { 0 }, whole = { 0 };
	bool opened = drop_repeats(language, program->data, &single);
	const char *text = buf_string(&single);
	int shebang = text_starts(text, "#!") ? (int)line_length(text) : 0;

	if (!opened)
		buf_format(&whole, "%.*s%s\n%s", shebang, text,
		    json_string(language->entry, "opening"), text + shebang);
	replace(program, opened ? &single : &whole);
}

void
layout_mend(const struct language *language, struct buf *program)
{
	if (json_equal(json_at(language->entry, "imports_first"), jv_true()))
		raise_imports(language, program);
	if (json_has(language->entry, "opening"))
		mend_opening(language, program);
}
