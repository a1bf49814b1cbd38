/* A table of words, and the ways in which text is cut into them. */
#pragma once
#include <stdint.h>

#include "base/buf.h"

struct word {
	char *text;
	size_t len;
	double weight;
	struct buf items; /* what the table's user attaches */
};

/* Initialise it to { 0 }. */
struct words {
	struct word *slots;
	size_t count, room;
};
#define WORDS_AUTO __attribute__((cleanup(words_release)))

/* These return a word that stays valid until the next one is added. */
struct word *words_find(const struct words *words, const char *text, size_t len);
struct word *words_add(struct words *words, const char *text, size_t len);
/* Adds the word, and raises its weight to at least this. */
void words_raise(struct words *words, const char *text, size_t len, double weight);
void words_release(struct words *words);
#define WORDS_EACH(each, words)                                                                    \
	for (struct word *each = (words)->slots; each && each < (words)->slots + (words)->room;    \
	     each++)                                                                               \
		if (each->text)

static inline bool
is_name_byte(char c)
{
	return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10 || c == '_';
}

/* Finds the first identifier from *at to end.  Moves *at to it, and returns its length or 0. */
size_t next_name(const char **at, const char *end);
/*
 * Returns the stem of the word, or of the part of an identifier, that starts at `at`, or else 0.  A
 * stem is the first letters, in lower case and without a plural s, packed into a number.  So
 * "isLeapYear" has two stems in common with "leap years".
 */
uint64_t stem_at(const char *start, const char *at, const char *end);
