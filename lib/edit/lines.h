/* Texts as lists of lines, and what two such lists have in common. */
#pragma once
#include <stdint.h>

#include "base/buf.h"

#define NOWHERE SIZE_MAX

/* A line borrows its text, which need not end with a NUL. */
struct line {
	const char *text;
	size_t len;
	uint64_t hash;   /* of the text without the white space at its ends */
	uint32_t number; /* from 1, in the text that it was split from; 0 if an edit added it */
	char ending[3];
	bool latin1; /* The file holds it in Latin-1, although `text` is UTF-8. */
};

/* A list with no room is a view of another list, and needs no release. */
struct lines {
	struct line *at;
	size_t count, room;
};

/* These are the arguments for "%.*s". */
#define LINE_ARGS(line) (int)(line).len, (line).text
#define LINES_AUTO __attribute__((cleanup(lines_release)))

struct line line_of(const char *text, size_t len);
struct line line_from(struct line line, size_t offset);
struct line line_trim(struct line line);
size_t line_indent(struct line line);
bool line_is_blank(struct line line);
bool line_is(struct line line, const char *string);
bool line_equal(struct line a, struct line b);
bool line_starts(struct line line, const char *prefix);
bool line_ends(struct line line, const char *suffix);
bool line_has(struct line line, const char *string);
/* Removes the prefix, in either case, if the line has it. */
bool line_skip(struct line *line, const char *prefix);
/* Moves the next run of letters, digits and underscores from *line to *word. */
bool line_next_word(struct line *line, struct line *word);
/* Whether the word is in the list, in either case.  Spaces divide the list. */
bool line_is_among(struct line word, const char *list);
/* Whether any word of the line is in such a list. */
bool line_has_word(struct line line, const char *list);

void lines_add(struct lines *lines, struct line line);
/* Splits after LF or CRLF, or after CR in a text that has no LF. */
void lines_split(struct lines *lines, const char *bytes, size_t len);
/* Splits as git does: only after LF, and with the ending as a part of the text. */
void lines_split_raw(struct lines *lines, const char *bytes, size_t len);
struct lines lines_view(struct lines lines, size_t from, size_t to);
/* Returns the view that has no blank line at either end. */
struct lines lines_trim(struct lines lines);
bool lines_equal(struct lines a, struct lines b);
void lines_replace(struct lines *lines, size_t from, size_t count, struct lines with);
void lines_release(struct lines *lines);

/* A map from the hashes of lines or words to numbers.  Start from { 0 }. */
struct hashes {
	struct hash_slot {
		uint64_t hash;
		size_t value;
	} * slots;
	size_t count, room;
};

#define HASHES_AUTO __attribute__((cleanup(hashes_release)))
/* Keeps the value that the hash has already, if it has one. */
void hashes_add(struct hashes *map, uint64_t hash, size_t value);
/* Maps each line to the index at which it first stands. */
void hashes_add_lines(struct hashes *map, struct lines lines);
/* Returns the value, or NOWHERE. */
size_t hashes_find(const struct hashes *map, uint64_t hash);
void hashes_release(struct hashes *map);

/* diff.c */
/* Returns, for each new line, the index of the old line that it keeps, or NOWHERE.  Free it. */
size_t *lines_diff(struct lines old, struct lines new);

/* A run of old lines that gives way to a run of new ones.  Either may be empty. */
struct change {
	size_t old_from, old_to, new_from, new_to;
};

/* Moves *change, which starts as { 0 }, to the next change in the result of lines_diff(). */
bool lines_next_change(struct lines old, struct lines new, const size_t *kept, struct change *);
/* Counts the lines of `lines` that are not blank, and that `other` has too. */
size_t lines_shared(struct lines lines, struct lines other);
size_t lines_not_blank(struct lines lines);
