#include "llm/answer/thinking.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* Only this much of a tag's line is looked at, which bounds the time. */
#define SEEN 200
#define FIRST_BYTES "<[\xe2"

static const struct {
	const char *open, *close;
} tags[] = { { "<think>", "</think>" }, { "<thinking>", "</thinking>" },
	{ "<thought>", "</thought>" }, { "<reasoning>", "</reasoning>" }, { "[THINK]", "[/THINK]" },
	{ "<seed:think>", "</seed:think>" }, { "◁think▷", "◁/think▷" },
	{ "<|begin_of_thought|>", "<|end_of_thought|>" },
	{ "<|channel|>analysis", "<|channel|>final<|message|>" } };

enum use { QUOTED, IN_SENTENCE, AS_TAG };

static size_t
match_length(const char *at, const char *tag)
{
	return *at == *tag && strncasecmp(at, tag, strlen(tag)) == 0 ? strlen(tag) : 0;
}

/* Returns the previous byte on this line that is not blank, or a newline if there is none. */
static char
byte_before(const char *prose, const char *at)
{
	while (at > prose && isblank((unsigned char)at[-1]))
		at--;
	return at > prose ? at[-1] : '\n';
}

static bool
ends_line(const char *at)
{
	return strchr("\n", at[strspn(at, " \t")]);
}

static bool
is_in_quotes(const char *prose, const char *tag, char quote)
{
	bool inside = false;

	for (const char *at = tag; at > prose && at[-1] != '\n' && tag - at < SEEN; at--)
		inside ^= at[-1] == quote && *at != quote && (at - 1 == prose || at[-2] != quote);
	for (const char *at = tag; inside && !strchr("\n", *at) && at - tag < SEEN; at++)
		if (*at == quote)
			return true;
	return false;
}

static enum use
use_of(const char *prose, const char *tag, const char *after)
{
	char before = byte_before(prose, tag);

	if (text_starts(after, "```") || text_starts(after, "{\"") || text_starts(after, "\n\n"))
		return AS_TAG;
	if ((*after && strchr("\"'`\\", *after)) || (*after == '*' && before == '*') ||
	    is_in_quotes(prose, tag, '"') || is_in_quotes(prose, tag, '`'))
		return QUOTED;
	if ((*after && strchr(").,;", *after)) ||
	    (*after == ' ' && islower((unsigned char)after[1])) ||
	    (isalpha((unsigned char)before) && tag[-1] == ' '))
		return IN_SENTENCE;
	return AS_TAG;
}

static bool
closes_here(const char *prose, const char *at, size_t len)
{
	return use_of(prose, at, at + len) == AS_TAG ||
	    (at[len] == ' ' && byte_before(prose, at) == '\n');
}

size_t
thinking_closes(const char *prose, const char *at)
{
	for (size_t i = 0, len; i < COUNT(tags); i++)
		if ((len = match_length(at, tags[i].close)))
			return closes_here(prose, at, len) ? len : 0;
	return 0;
}

/*
 * Returns the text after the closing tag, or NULL.  A tag inside a sentence is used only if there
 * is no clear one, and only on the first line or at either end of a line.
 */
static const char *
find_close(const char *start, const char *close, const char **seen)
{
	const char *doubtful = NULL, *at = start;
	bool first_line = true;

	for (size_t len; *(at += strcspn(at, FIRST_BYTES "\n")); at++) {
		first_line &= *at != '\n';
		if (!(len = match_length(at, close)))
			continue;

		enum use use = use_of(start, at, at + len);

		if (use == AS_TAG)
			return *seen = at + len;
		if (use == IN_SENTENCE && !doubtful &&
		    (first_line || byte_before(start, at) == '\n' || ends_line(at + len)))
			doubtful = at + len;
	}
	*seen = at;
	return doubtful;
}

const char *
thinking_skip(const char *prose, const char *at, bool first, const char **seen)
{
	*seen = at;
	for (size_t i = 0, len; i < COUNT(tags); i++) {
		if (!(len = match_length(at, tags[i].open)))
			continue;

		char before = byte_before(prose, at);
		bool as_tag = use_of(prose, at, at + len) == AS_TAG;

		if (before != '\n' && !(as_tag && strchr(".!?>", before)))
			break;

		const char *after = find_close(at + len, tags[i].close, seen);

		return after || as_tag || first ? after : at;
	}
	return at;
}
