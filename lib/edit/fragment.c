/* A model that is asked for a whole file often gives a part, which would delete the rest. */
#include <ctype.h>
#include <string.h>

#include "edit/hunk.h"

#define ELLIPSIS "\xe2\x80\xa6"

static bool
is_comment(struct line line)
{
	static const char *const marks[] = { "#", "//", "/*", "{/*", "<!--", "--", ";", "%", "(",
		"[" };

	for (size_t i = 0; i < COUNT(marks); i++)
		if (line_starts(line, marks[i]))
			return true;
	return false;
}

enum sign { SIGN_NONE, SIGN_WEAK, SIGN_STRONG };

static enum sign
placeholder_sign(struct line line)
{
	struct line rest = line = line_trim(line), word;
	bool dots = line_has(line, "...") || line_has(line, ELLIPSIS);

	if (line.len > 120 ||
	    !(is_comment(line) || line_starts(line, "...") || line_starts(line, ELLIPSIS)))
		return SIGN_NONE;
	if (!line_next_word(&rest, &word))
		return dots ? SIGN_WEAK : SIGN_NONE;
	/* These are a spread in JavaScript, and no comment. */
	if (word.text - line.text >= 3 && memcmp(word.text - 3, "...", 3) == 0 &&
	    !line_has(rest, " "))
		return SIGN_NONE;

	bool others =
	    line_has_word(line, "rest remaining remainder existing other previous original");
	bool code = line_has_word(line,
	    "code file functions function methods class classes imports content contents "
	    "implementation lines tests logic definitions module script");
	bool stays = line_has_word(line, "unchanged omitted brevity unmodified snip") ||
	    (line_has_word(line, "same") &&
	        line_has_word(line, "remain remains stay stays before above")) ||
	    line_has(line, "o changes");

	if ((dots && (others || stays)) || (others && code && stays))
		return SIGN_STRONG;
	return stays || (others && code) || (dots && code) ? SIGN_WEAK : SIGN_NONE;
}

size_t
fragment_placeholder(struct lines old, struct lines new)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);
	bool shorter = lines_not_blank(new) < lines_not_blank(old);

	for (struct change change = { 0 }; lines_next_change(old, new, kept, &change);) {
		size_t lost = lines_not_blank(lines_view(old, change.old_from, change.old_to));
		size_t gained = lines_not_blank(lines_view(new, change.new_from, change.new_to));

		for (size_t i = change.new_from; i < change.new_to; i++) {
			enum sign sign = placeholder_sign(new.at[i]);

			if ((sign == SIGN_STRONG && (lost || shorter)) ||
			    (sign == SIGN_WEAK && lost && (lost > gained || gained == 1) &&
			        !(lost == 1 && is_comment(line_trim(old.at[change.old_from])))))
				return i;
		}
	}
	return NOWHERE;
}

void
fragment_note_removals(struct hashes *removals, struct lines text)
{
	bool in_code = false;

	for (size_t i = 0; i < text.count; i++) {
		struct line rest = text.at[i], word;
		bool removes = false;

		in_code ^= line_starts(line_trim(rest), "```");

		/* The space tells a sentence from a call such as remove(x). */
		while (!in_code && !removes && line_next_word(&rest, &word))
			removes = !line_starts(rest, "(") &&
			    line_is_among(word,
			        "remove removed removes removing delete deleted deletes deleting drop "
			        "dropped move moved moves simplify simplified shorten shortened");
		for (rest = text.at[i]; removes && line_next_word(&rest, &word);)
			hashes_add(removals, word.hash, 0);
	}
}

/* Finds the name that the line defines, in the common languages. */
static bool
defines(struct line line, struct line *name)
{
	struct line rest = line, word;
	bool typed = false;

	if (is_comment(line_trim(line)))
		return false;
	while (line_next_word(&rest, &word)) {
		if (line_is_among(word, "def class fn func function sub interface trait module") &&
		    islower((unsigned char)*word.text) && line_starts(rest, " ")) {
			const char *receiver_end = memchr(rest.text, ')', rest.len);

			if (line_starts(rest, " (") && line_is(word, "func") && receiver_end)
				rest = line_from(rest, receiver_end - rest.text);
			return !line_starts(rest, " (") && line_next_word(&rest, name);
		}
		/* In C and its kin, a type or a modifier comes before the name and its brackets. */
		if (line_starts(rest, "(")) {
			*name = word;
			return (typed && !line_ends(line_trim(line), ";")) ||
			    (!line_indent(line) && line_ends(line_trim(line), "{"));
		}
		if (!line_starts(rest, " ") || line_starts(rest, " =") ||
		    !line_is_among(word,
		        "async export default pub public private protected static final const unsigned "
		        "void int long char bool boolean double float size_t String"))
			return false;
		typed = true;
	}
	return false;
}

static void
add_words(struct hashes *words, struct lines lines)
{
	struct line word;

	for (size_t i = 0; i < lines.count; i++)
		for (struct line rest = lines.at[i]; line_next_word(&rest, &word);)
			hashes_add(words, word.hash, 0);
}

/* Lists the names that `lines` defines and `other` does not.  Returns how many it defines. */
static size_t
defined_only_in(struct lines lines, struct lines other, struct lines *names)
{
	HASHES_AUTO struct hashes theirs = { 0 };
	struct line name;
	size_t count = 0;

	for (size_t i = 0; i < other.count; i++)
		if (defines(other.at[i], &name))
			hashes_add(&theirs, name.hash, 0);
	for (size_t i = 0; i < lines.count; i++) {
		if (!defines(lines.at[i], &name))
			continue;
		count++;
		if (hashes_find(&theirs, name.hash) == NOWHERE)
			lines_add(names, name);
	}
	return count;
}

static bool
is_import(struct line line)
{
	return line_starts(line, "import ") || line_starts(line, "#include") ||
	    line_starts(line, "package ") || line_starts(line, "use ") ||
	    (line_starts(line, "from ") && line_has(line, " import "));
}

/* Whether new has no imports at all, although it still needs one of the old ones. */
static bool
lacks_imports(struct lines old, struct lines new)
{
	HASHES_AUTO struct hashes words = { 0 };

	for (size_t i = 0; i < new.count; i++)
		if (is_import(line_trim(new.at[i])))
			return false;
	add_words(&words, new);
	for (size_t i = 0; i < old.count; i++) {
		struct line rest = old.at[i], word, last = { 0 };

		if (!is_import(rest))
			continue;
		while (line_next_word(&rest, &word))
			last = word;
		if (line_starts(old.at[i], "#") || line_starts(old.at[i], "package") ||
		    hashes_find(&words, last.hash) != NOWHERE)
			return true;
	}
	return false;
}

/* Whether three or more of the file's first or last lines are gone, with nothing in their place. */
static bool
drops_an_end(struct lines old, struct lines new)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);

	for (struct change change = { 0 }; lines_next_change(old, new, kept, &change);)
		if (change.new_from == change.new_to &&
		    (!change.new_from || change.new_to == new.count) &&
		    lines_not_blank(lines_view(old, change.old_from, change.old_to)) >= 3)
			return true;
	return false;
}

bool
fragment_of(struct lines old, struct lines new, const struct hashes *removals, struct buf *why)
{
	LINES_AUTO struct lines lost = { 0 }, gained = { 0 };
	size_t had = lines_not_blank(old), has = lines_not_blank(new), unexplained = 0;
	struct line example = { 0 };

	if (!had)
		return false;
	if (has && has < had &&
	    line_indent(lines_trim(new).at[0]) > line_indent(lines_trim(old).at[0])) {
		buf_add_string(why, "it starts in the middle");
		return true;
	}
	defined_only_in(old, new, &lost);
	defined_only_in(new, old, &gained);
	for (size_t i = 0; i < lost.count; i++)
		if (hashes_find(removals, lost.at[i].hash) == NOWHERE && !unexplained++)
			example = lost.at[i];

	bool meant = removals->count && !unexplained;

	if (unexplained > gained.count && has < had)
		buf_format(why, "it lacks '%.*s'", example.len < 100 ? (int)example.len : 100,
		    example.text);
	else if (!meant && (!has || (2 * has < had && had - has >= 5)))
		buf_format(why, "it has %zu lines where the file has %zu", new.count, old.count);
	else if (!meant && has < had && drops_an_end(lines_trim(old), lines_trim(new)))
		buf_add_string(why, "it lacks the file's first or last lines");
	else if (!meant && lacks_imports(old, new))
		buf_add_string(why, "it lacks the file's imports");
	else
		return false;
	return true;
}

bool
fragment_is_tiny_rewrite(struct lines old, struct lines new)
{
	HASHES_AUTO struct hashes had = { 0 }, has = { 0 }, all = { 0 };

	if (old.count != 1 || new.count != 1)
		return false;
	add_words(&had, old);
	add_words(&has, new);
	add_words(&all, old);
	add_words(&all, new);

	size_t shared = had.count + has.count - all.count;

	return shared && 2 * shared >= had.count && 2 * shared >= has.count;
}

bool
fragment_resembles(struct lines old, struct lines new)
{
	LINES_AUTO struct lines lost = { 0 };
	size_t shared = lines_shared(old, new), defined = defined_only_in(old, new, &lost);

	if (defined && !lost.count)
		return true;
	/* Two different functions may well have a line or two in common. */
	return shared > (defined ? 2 : 0) && 2 * shared >= lines_not_blank(old);
}
