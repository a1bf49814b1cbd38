/* Follows a language's strings, comments and brackets through code, a line at a time. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "lang/syntax.h"

/* A span's patterns see only this much on either side of its start, which bounds their time. */
#define SEEN_BEFORE 12
#define SEEN_AFTER 120

struct cursor {
	const char *line, *at, *end; /* end is before the newline */
};

size_t
line_length(const char *line)
{
	size_t len = strchrnul(line, '\n') - line;

	return len + (line[len] == '\n');
}

bool
is_word_byte(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_';
}

/* Returns the word's length if it is at the cursor, or else 0. */
static size_t
match_length(const struct cursor *cursor, const char *word)
{
	size_t len = word && *word == *cursor->at ? strlen(word) : 0;

	return len && len <= (size_t)(cursor->end - cursor->at) &&
	        memcmp(cursor->at, word, len) == 0
	    ? len
	    : 0;
}

static bool
may_start_here(const struct span *span, const struct cursor *cursor)
{
	size_t len = cursor->at - cursor->line, seen = len < SEEN_BEFORE ? len : SEEN_BEFORE;
	char before[SEEN_BEFORE + 1] = "";

	memcpy(before, cursor->at - seen, seen);
	return regexec(span->after, before, 0, NULL, seen < len ? REG_NOTBOL : 0) == 0;
}

/* Returns the length of the span's opening at the cursor, or 0.  Notes what will close it. */
static size_t
opening_length(const struct span *span, const struct cursor *cursor, struct open_span *opened)
{
	size_t len = match_length(cursor, span->open), rest = cursor->end - cursor->at - len;

	if (!len || (span->after && !may_start_here(span, cursor)))
		return 0;

	const char *close = span->close ? span->close : "", *slot = strstr(close, "{name}");
	char next[SEEN_AFTER + 1] = "";
	regmatch_t groups[3] = { 0 }, *name = &groups[2];

	if (span->then) {
		memcpy(next, cursor->at + len, rest < SEEN_AFTER ? rest : SEEN_AFTER);
		if (regexec(span->then, next, slot ? COUNT(groups) : 1, groups, 0) != 0)
			return 0;
	}
	*opened = (struct open_span){ span };
	if (slot)
		snprintf(opened->close, sizeof opened->close, "%.*s%.*s%s", (int)(slot - close),
		    close, name->rm_eo - name->rm_so, name->rm_so < 0 ? "" : next + name->rm_so,
		    slot + strlen("{name}"));
	else
		memccpy(opened->close, close, '\0', sizeof opened->close - 1);
	return len + groups[0].rm_eo;
}

static char
marker_of(const struct span *span)
{
	return span->comment ? MASK_COMMENT : MASK_STRING;
}

/* An escape hides the next byte, or at a line's end the newline. */
static size_t
step_escape(struct lexer *lexer, const struct cursor *cursor, const char *escape)
{
	size_t len = match_length(cursor, escape);

	if (!len)
		return 0;
	lexer->continued = cursor->at + len == cursor->end;
	return len + !lexer->continued;
}

static size_t
step_opening(struct lexer *lexer, const struct cursor *cursor, char *marker)
{
	for (int i = 0; i < lexer->syntax->span_count; i++) {
		const struct span *span = &lexer->syntax->spans[i];
		struct open_span opened;
		size_t len = opening_length(span, cursor, &opened);

		if (!len)
			continue;
		if (span->heredoc && lexer->heredoc_count < (int)COUNT(lexer->heredocs))
			lexer->heredocs[lexer->heredoc_count++] = opened;
		else if (!span->heredoc && (!span->close || *opened.close) &&
		    lexer->open_count < (int)COUNT(lexer->open))
			lexer->open[lexer->open_count++] = opened;
		*marker = marker_of(span);
		return len;
	}
	return 0;
}

/* A bracket that is a word, such as "done", counts only where a statement can start. */
static size_t
match_bracket(const struct cursor *cursor, const char *bracket)
{
	size_t len = match_length(cursor, bracket);
	const char *before = cursor->at;

	if (!len || !is_word_byte(bracket[len - 1]))
		return len;
	while (before > cursor->line && isblank((unsigned char)before[-1]))
		before--;
	return !is_word_byte(cursor->at[len]) &&
	        (before == cursor->line || strchr(";&|({", before[-1]))
	    ? len
	    : 0;
}

static size_t
step_bracket(struct lexer *lexer, const struct cursor *cursor)
{
	for (int i = 0; i < lexer->syntax->bracket_count; i++) {
		size_t opens = match_bracket(cursor, lexer->syntax->brackets[i].open);
		size_t closes = match_bracket(cursor, lexer->syntax->brackets[i].close);

		if (opens || closes) {
			lexer->brackets += opens ? 1 : -(lexer->brackets > 0);
			return opens ? opens : closes;
		}
	}
	return 0;
}

/* Each step function returns how many bytes it consumed, or 0 for an ordinary byte. */
static size_t
step_in_code(struct lexer *lexer, const struct cursor *cursor, char *marker)
{
	size_t len;

	if (!lexer->syntax->starts[(unsigned char)*cursor->at])
		return 0;
	/* Three backticks are Markdown's, even where one would open a string. */
	if (match_length(cursor, "```"))
		return strspn(cursor->at, "`");
	if ((len = step_escape(lexer, cursor, lexer->syntax->escape)) ||
	    (len = step_opening(lexer, cursor, marker)))
		return len;
	return lexer->open_count ? 0 : step_bracket(lexer, cursor);
}

static size_t
step_in_embedded_code(struct lexer *lexer, const struct cursor *cursor, struct open_span *open)
{
	const char *opening = open->span->code_open;
	size_t len = match_length(cursor, open->span->code_close);
	char marker;

	if (len) {
		open->in_code = open->depth > 0;
		open->depth -= open->in_code;
		return len;
	}
	len = step_in_code(lexer, cursor, &marker);
	open->depth += !len && *cursor->at == opening[strlen(opening) - 1];
	return len;
}

static size_t
step_in_span(struct lexer *lexer, const struct cursor *cursor, struct open_span *open)
{
	size_t len;

	if (open->in_code)
		return step_in_embedded_code(lexer, cursor, open);
	if ((len = step_escape(lexer, cursor, open->span->escape)))
		return len;
	len = match_length(cursor, open->close);
	if (len && open->span->doubles &&
	    match_length(
	        &(struct cursor){ cursor->line, cursor->at + len, cursor->end }, open->close))
		return 2 * len;
	if (len)
		lexer->open_count -= open->depth-- == 0;
	else if (open->span->nests && (len = match_length(cursor, open->span->open)))
		open->depth++;
	else if ((len = match_length(cursor, open->span->code_open)))
		open->in_code = true;
	return len;
}

static struct open_span *
innermost(struct lexer *lexer)
{
	return lexer->open_count ? &lexer->open[lexer->open_count - 1] : NULL;
}

/* A here-document's last line holds its name, and at most what closes the statement. */
static size_t
step_in_heredoc(struct lexer *lexer, const struct cursor *cursor, const struct open_span *open)
{
	struct cursor name = { cursor->line, cursor->at + strspn(cursor->at, " \t"), cursor->end };
	const char *after = name.at + match_length(&name, open->close);

	if (after == name.at || after + strspn(after, " \t;,)") < cursor->end)
		return cursor->end - cursor->at;
	lexer->open_count--;
	return (innermost(lexer) && innermost(lexer)->span->heredoc ? cursor->end : after) -
	    cursor->at;
}

/* Closes one-line spans, starts pending here-documents, and returns the mask for the newline. */
static char
end_line(struct lexer *lexer)
{
	struct open_span *open;

	while (!lexer->continued && (open = innermost(lexer)) && !open->span->lines &&
	    !open->span->heredoc) {
		bool cut = open->span->close && !open->span->comment;

		if (cut && lexer->stretch)
			return MASK_BREAK;
		lexer->cut_strings += cut;
		lexer->open_count--;
	}
	while (!lexer->continued && lexer->heredoc_count > 0 &&
	    lexer->open_count < (int)COUNT(lexer->open))
		lexer->open[lexer->open_count++] = lexer->heredocs[--lexer->heredoc_count];
	if (lexer->open_count)
		return marker_of(lexer->open[0].span);
	return lexer->continued ? ' ' : '\n';
}

void
lexer_line(struct lexer *lexer, const char *line, size_t len, char *mask)
{
	struct cursor cursor = { line, line, line + len };

	while (cursor.end > line && (cursor.end[-1] == '\n' || cursor.end[-1] == '\r'))
		cursor.end--;
	memcpy(mask, line, len);
	lexer->continued = false;
	while (cursor.at < cursor.end) {
		struct open_span *open = innermost(lexer);
		char marker = open ? marker_of(lexer->open[0].span) : '\0';
		size_t step = !open       ? step_in_code(lexer, &cursor, &marker)
		    : open->span->heredoc ? step_in_heredoc(lexer, &cursor, open)
		                          : step_in_span(lexer, &cursor, open);

		step += !step;
		if (marker)
			memset(mask + (cursor.at - line), marker, step);
		cursor.at += step;
	}

	char newline = end_line(lexer);

	if (len > 0 && line[len - 1] == '\n')
		mask[len - 1] = newline;
}

char *
lexer_text(struct lexer *lexer, const char *text)
{
	char *mask = xformat("%s", text);

	for (size_t at = 0, len; (len = line_length(text + at)); at += len)
		lexer_line(lexer, text + at, len, mask + at);
	return mask;
}

bool
lexer_is_inside(const struct lexer *lexer)
{
	return lexer->open_count > 0 || lexer->continued;
}

bool
lexer_is_at_top(const struct lexer *lexer)
{
	return !lexer_is_inside(lexer) && lexer->brackets == 0;
}
