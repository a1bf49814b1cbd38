#include "lang/source.h"

#include <stdlib.h>
#include <string.h>

#define TAIL_SEEN 200

/* Whether this line of the mask, which has code, cannot end a statement. */
static bool
goes_on(const struct source *source, size_t line)
{
	const char *mask = source->mask + line;
	size_t len = line_length(source->text + line);
	char tail[TAIL_SEEN + 1] = "";

	while (len > 0 && strchr(MASK_BLANKS, mask[len - 1]))
		len--;
	/* Keep the start of a long line too, since patterns look at both ends. */
	memcpy(tail, mask, len < TAIL_SEEN ? len : TAIL_SEEN);
	if (len > TAIL_SEEN)
		memcpy(tail + TAIL_SEEN / 2, mask + len - TAIL_SEEN / 2, TAIL_SEEN / 2);
	return language_matches(source->language, LINE_IS_UNFINISHED, tail);
}

static bool
continues(const struct source *source, size_t line)
{
	return json_has(source->language->entry, "continues") &&
	    language_matches(source->language, LINE_CONTINUES, source->text + line);
}

static bool
is_blank(const char *mask, size_t len)
{
	while (len > 0 && strchr(MASK_BLANKS, mask[len - 1]))
		len--;
	return len == 0;
}

static void
begin_statement(struct source *source, size_t start, size_t code)
{
	if (source->count)
		source->statements[source->count - 1].end = start;
	/* The array doubles whenever its length reaches a power of two. */
	if (!(source->count & (source->count - 1)))
		source->statements = xrealloc(
		    source->statements, (2 * source->count + 1) * sizeof(struct statement));
	source->statements[source->count] = (struct statement){ source->count ? start : 0, code };
	source->count++;
}

struct source
source_read(const struct language *language, const char *text)
{
	struct source source = { language, text, xformat("%s", text),
		xrealloc(NULL, sizeof(struct statement)) };
	struct lexer lexer = { &language->syntax };
	size_t at = 0, last_code = 0,
	       comment = 0; /* the start of the comments since the last line of code */
	bool has_code = false, ends_in_string = false;

	for (size_t len; (len = line_length(text + at)); at += len) {
		bool at_margin = lexer_is_at_top(&lexer) && !strchr(" \t\r\n{.", text[at]);
		long cut_before = lexer.cut_strings;

		lexer_line(&lexer, text + at, len, source.mask + at);
		if (is_blank(source.mask + at, len)) {
			comment = at_margin && !comment ? at : comment;
			if (at_margin && language_head_rank(language, text + at) >= 0) {
				begin_statement(&source, comment, at);
				comment = 0;
			}
			continue;
		}
		if (!has_code ||
		    (at_margin && !goes_on(&source, last_code) && !continues(&source, at)))
			begin_statement(&source, comment ? comment : at, at);
		has_code = true;
		ends_in_string = lexer.cut_strings > cut_before;
		last_code = at;
		comment = 0;
	}
	if (!source.count)
		begin_statement(&source, 0, at);
	source.statements[source.count - 1].end = at;
	source.unfinished =
	    !lexer_is_at_top(&lexer) || ends_in_string || (has_code && goes_on(&source, last_code));
	return source;
}

void
source_release(struct source *source)
{
	free(source->mask);
	free(source->statements);
}

bool
source_has_code(const struct source *source)
{
	return source->mask[strspn(source->mask, MASK_BLANKS)];
}

bool
statement_is_import(const struct source *source, const struct statement *statement)
{
	return language_matches(source->language, LINE_IMPORTS, source->text + statement->code);
}

int
statement_head_rank(const struct source *source, const struct statement *statement)
{
	const char *mask = source->mask + statement->code, *end = source->mask + statement->end;
	const char *string = mask + (is_word_byte(*mask) ? 1 : 0); /* as in r"..." */

	if (*string == MASK_STRING)
		for (; string < end; string++)
			if (!strchr(MASK_BLANKS "\";", *string))
				return -1;
	return language_head_rank(source->language, source->text + statement->code);
}

jv
statement_name(const struct source *source, const struct statement *statement)
{
	jv name = jv_null();

	for (size_t at = statement->code; at < statement->end && !json_has(name, "");
	     at += line_length(source->text + at))
		if (source->mask[at] == source->text[at] && !strchr(" \t\n", source->text[at]))
			name = language_capture(source->language, LINE_DEFINES, source->text + at);
	return name;
}

void
statement_write(const struct source *source, const struct statement *statement, struct buf *out)
{
	buf_add(out, source->text + statement->start, statement->end - statement->start);
	if (out->len && out->data[out->len - 1] != '\n')
		buf_add_string(out, "\n");
}
