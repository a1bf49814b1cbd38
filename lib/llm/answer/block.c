#include "llm/answer/block.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "llm/answer/loose.h"
#include "llm/answer/thinking.h"

#define LONGEST_TAG 80
#define MARKDOWN_INDENT 4

/* A place at which a block may end. */
struct stop {
	const char *end; /* NULL if there is none */
	size_t len;      /* of the code up to there */
};

struct scan {
	const struct language *language;
	struct block *block;
	struct lexer lexer;
	struct buf mask;
	bool lexed, after_blank;
	int inner; /* blocks that are open within this one */
	/* The places at which the block may end if no fence closes it, best first. */
	struct stop hidden_fence, thinking, prose;
};

size_t
fence_length(const char *at)
{
	return text_starts(at, "```") ? strspn(at, "`")
	    : text_starts(at, "~~~")  ? strspn(at, "~")
	                              : 0;
}

static bool
ends_line(const char *at)
{
	return strchr("\n", at[strspn(at, " \t")]);
}

/* Copies the word after a fence, and returns the text that follows it. */
static const char *
read_tag(const char *at, char tag[LONGEST_TAG + 1])
{
	size_t len = 0;

	at += strspn(at, " \t");
	at += text_starts(at, "{.") ? 2 : *at == '{' && isalpha((unsigned char)at[1]);
	for (; len < LONGEST_TAG && (is_word_byte(*at) || (*at && strchr("+#./-", *at))); at++)
		tag[len++] = *at;
	tag[len] = '\0';
	return at + strspn(at, " \t");
}

static enum block_kind
kind_of(const struct language *language, const char *tag)
{
	if (strcasecmp(tag, "markdown") == 0 || strcasecmp(tag, "md") == 0)
		return BLOCK_MARKDOWN;
	return !*tag ? BLOCK_UNTAGGED : language_is_tag(language, tag) ? BLOCK_OURS : BLOCK_FOREIGN;
}

/* After a tag, a single word or an attribute such as title="a.py" is no code. */
static bool
is_code_after_tag(const struct language *language, const char *at)
{
	return (isalpha((unsigned char)*at) || *at == '#') &&
	    strchr(" (", at[strcspn(at, " (=\n")]) && language_matches(language, LINE_IS_CODE, at);
}

static bool
fence_opens(const struct language *language, const char *line, const char *at, struct block *block)
{
	char tag[LONGEST_TAG + 1];
	const char *rest = read_tag(at + fence_length(at), tag);
	size_t margin = strspn(line, " \t>");

	*block = (struct block){ kind_of(language, tag), rest, *at, fence_length(at), at - line,
		memchr(line, '>', margin) };
	if (loose_starts_object(rest) ||
	    (block->kind == BLOCK_OURS && is_code_after_tag(language, rest))) {
		block->indent = 0;
		return true;
	}
	if (!ends_line(rest) && (line + margin != at || rest[strcspn(rest, "`\n")] == '`'))
		return false;
	block->body += line_length(rest);
	return true;
}

bool
block_opens(const struct language *language, const char *line, const char *at, struct block *block)
{
	if (fence_length(at))
		return fence_opens(language, line, at, block);
	if (at != line)
		return false;

	size_t indent = strspn(at, " ");

	/* A single leading space is not indentation.  A tag or a tokenizer has left it. */
	*block =
	    (struct block){ BLOCK_BARE, at + (indent == 1), .indent = indent > 1 ? indent : 0 };
	return (indent <= 1 || indent >= MARKDOWN_INDENT) && !loose_starts_object(at + indent) &&
	    language_matches(language, LINE_IS_CODE, at + indent);
}

/*
 * Whether the line is prose.  It must start with a capitalised word or bold type, and not be code.
 */
static bool
is_sentence(const struct language *language, const char *line)
{
	const char *after = line + !!*line;

	after += strspn(after, "abcdefghijklmnopqrstuvwxyz'");
	return (text_starts(line, "**") ||
	           (isupper((unsigned char)*line) && *after && strchr(" ,:.!", *after))) &&
	    !(json_has(language->entry, "code") ? language_matches(language, LINE_IS_CODE, line)
	                                        : line[strcspn(line, "=;{\n")] > '\n');
}

static bool
prose_follows(const struct scan *scan, const char *at)
{
	at += strspn(at, " \t\n");
	return !*at || is_sentence(scan->language, at) || thinking_closes(at, at);
}

static void
note(struct stop *stop, const char *end, size_t len)
{
	if (!stop->end)
		*stop = (struct stop){ end, len };
}

/* Whether a fence at the start of the next line would be part of the code. */
static bool
hides_fence(const struct scan *scan)
{
	const struct lexer *lexer = &scan->lexer;

	if (scan->block->kind != BLOCK_BARE)
		return scan->language->syntax.described ? lexer_is_inside(lexer)
		                                        : !lexer_is_at_top(lexer);
	/* What was taken for bare code may be prose, with an apostrophe. */
	return lexer->open_count && strcmp(lexer->open[0].close, "'") != 0 &&
	    strcmp(lexer->open[0].close, "\"") != 0;
}

/* Handles a line that starts with a fence.  Returns the block's end, or NULL if it continues. */
static const char *
meet_fence(struct scan *scan, const char *line, const char *fence)
{
	struct block *block = scan->block;
	const char *after = fence + fence_length(fence);
	char tag[LONGEST_TAG + 1];
	const char *rest = read_tag(after, tag);
	bool ours = kind_of(scan->language, tag) == BLOCK_OURS, hidden = hides_fence(scan);
	bool opens = *tag && (ours || (ends_line(rest) && tag[strlen(tag) - 1] != '.'));
	bool certain = scan->lexed && scan->language->syntax.described;

	if (block->kind == BLOCK_BARE)
		return hidden ? NULL : line;
	if (*fence != block->mark || (fence_length(fence) < block->marks && !certain))
		return NULL;
	if (opens && !hidden && (ours || certain))
		return line;
	if (opens || (scan->inner && !(certain && !hidden))) {
		scan->inner += opens ? 1 : -1;
		return NULL;
	}
	if (hidden && (text_starts(after, "\n\n") || prose_follows(scan, after)))
		note(&scan->hidden_fence, after, block->code.len);
	block->closed = !hidden;
	return hidden ? NULL : after;
}

/* Handles any other line.  Returns the block's end or NULL, and notes where it might end. */
static const char *
meet_text(struct scan *scan, const char *line, const char *text)
{
	struct block *block = scan->block;
	bool at_top = lexer_is_at_top(&scan->lexer);
	bool is_prose = at_top && scan->after_blank && is_sentence(scan->language, text);
	bool is_tag = !hides_fence(scan) && thinking_closes(text, text);

	if (block->kind == BLOCK_BARE && line > block->body &&
	    (is_prose || is_tag ||
	        (at_top && !ends_line(line) &&
	            ((size_t)(text - line) < block->indent || text_starts(text, "</") ||
	                text_starts(text, "[/") || loose_starts_object(text)))))
		return line;
	if (is_prose)
		note(&scan->prose, line, block->code.len);
	if (is_tag)
		note(&scan->thinking, line, block->code.len);
	return is_tag && block->kind == BLOCK_OURS ? line : NULL;
}

/* Returns the offset of a fence or closing tag that follows code on this line, or else len. */
static size_t
glued_end(const struct scan *scan, const char *text, size_t len)
{
	const struct block *block = scan->block;
	const char *mask = scan->mask.data;

	for (size_t at = 1; at < len; at++) {
		bool in_code = mask[at] == text[at];

		if (block->kind == BLOCK_BARE && in_code && thinking_closes(text, text + at))
			return at;
		if (text[at] != '`' || text[at - 1] == '`' || block->mark == '~' ||
		    !fence_length(text + at) || fence_length(text + at) < block->marks)
			continue;

		const char *after = text + at + fence_length(text + at);

		if (in_code &&
		    (ends_line(after) || (scan->lexed && scan->language->syntax.described)))
			return at;
		if (mask[at] == MASK_COMMENT && !lexer_is_inside(&scan->lexer) &&
		    ends_line(after) && prose_follows(scan, after) && block->kind != BLOCK_BARE)
			return at;
	}
	return len;
}

static const char *
take_line(struct scan *scan, const char *text)
{
	struct block *block = scan->block;
	size_t len = line_length(text);

	buf_resize(&scan->mask, 0);
	buf_add(&scan->mask, text, len);
	if (scan->lexed)
		lexer_line(&scan->lexer, text, len, scan->mask.data);
	scan->after_blank = ends_line(text);

	size_t kept = glued_end(scan, text, len);

	buf_add(&block->code, text, kept);
	if (kept == len)
		return NULL;
	block->closed = block->kind != BLOCK_BARE;
	return text + kept + (block->closed ? fence_length(text + kept) : 0);
}

/* Returns how much of the line is the whole block's indentation, as in a list item. */
static size_t
margin_of(const struct block *block, const char *line)
{
	size_t len = strspn(line, block->quoted ? " \t>" : " \t");

	return len < block->indent ? len : block->indent;
}

static void
end_without_fence(const struct scan *scan)
{
	struct block *block = scan->block;
	const struct stop *stop = scan->hidden_fence.end ? &scan->hidden_fence
	    : scan->thinking.end                         ? &scan->thinking
	                                                 : &scan->prose;

	block->closed = scan->hidden_fence.end;
	if (stop->end) {
		block->end = stop->end;
		buf_resize(&block->code, stop->len);
	}
	while (block->code.len > 1 && text_starts(block->code.data + block->code.len - 2, "\n\n"))
		buf_resize(&block->code, block->code.len - 1);
}

void
block_read(const struct language *language, struct block *block)
{
	struct scan scan = { language, block, { &language->syntax },
		.lexed = block->kind != BLOCK_FOREIGN };
	const char *line = block->body;

	buf_add_string(&block->code, "");
	buf_add_string(&scan.mask, "");
	block->indent = margin_of(block, line + strspn(line, "\n"));
	for (; *line && !block->end; line += line_length(line)) {
		const char *text = line + margin_of(block, line),
		           *first = text + strspn(text, " \t");

		block->end = fence_length(first) ? meet_fence(&scan, line, first)
		                                 : meet_text(&scan, line, text);
		if (!block->end)
			block->end = take_line(&scan, text);
	}
	block->seen = line;
	block->end = block->end ? block->end : line;
	if (!block->closed)
		end_without_fence(&scan);
	buf_release(&scan.mask);
}
