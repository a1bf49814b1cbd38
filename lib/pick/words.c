#include "pick/words.h"

#include <stdlib.h>
#include <string.h>

#define STEM_LETTERS 5

static struct word *
slot_of(const struct words *words, const char *text, size_t len)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (size_t i = 0; i < len; i++)
		hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
	for (hash ^= hash >> 32;; hash++) {
		struct word *slot = &words->slots[hash & (words->room - 1)];

		if (!slot->text || (slot->len == len && memcmp(slot->text, text, len) == 0))
			return slot;
	}
}

struct word *
words_find(const struct words *words, const char *text, size_t len)
{
	struct word *slot = words->room ? slot_of(words, text, len) : NULL;

	return slot && slot->text ? slot : NULL;
}

static void
grow(struct words *words)
{
	struct words larger = { .count = words->count,
		.room = words->room ? words->room * 2 : 256 };
	size_t size = larger.room * sizeof *larger.slots;

	larger.slots = memset(xrealloc(NULL, size), 0, size);
	WORDS_EACH (word, words)
		*slot_of(&larger, word->text, word->len) = *word;
	free(words->slots);
	*words = larger;
}

struct word *
words_add(struct words *words, const char *text, size_t len)
{
	if (words->count >= words->room / 2)
		grow(words);

	struct word *slot = slot_of(words, text, len);

	if (!slot->text) {
		*slot = (struct word){ memcpy(xrealloc(NULL, len + 1), text, len), len };
		slot->text[len] = '\0';
		words->count++;
	}
	return slot;
}

void
words_raise(struct words *words, const char *text, size_t len, double weight)
{
	struct word *word = words_add(words, text, len);

	word->weight = word->weight > weight ? word->weight : weight;
}

void
words_release(struct words *words)
{
	WORDS_EACH (word, words) {
		free(word->text);
		buf_release(&word->items);
	}
	free(words->slots);
	*words = (struct words){ 0 };
}

size_t
next_name(const char **at, const char *end)
{
	const char *start = *at, *stop;

	while (start < end && (!is_name_byte(*start) || (unsigned)(*start - '0') < 10))
		start++;
	for (stop = start; stop < end && is_name_byte(*stop);)
		stop++;
	*at = start;
	return stop - start;
}

static bool
is_lower(char c)
{
	return (unsigned)(c - 'a') < 26;
}

static bool
is_letter(char c)
{
	return is_lower((char)(c | 0x20));
}

static bool
starts_part(const char *start, const char *at)
{
	return at == start || !is_letter(at[-1]) || (is_lower(at[-1]) && !is_lower(*at));
}

uint64_t
stem_at(const char *start, const char *at, const char *end)
{
	uint64_t stem = 0;
	int len = 0;

	if (!starts_part(start, at))
		return 0;
	while (len <= STEM_LETTERS && at + len < end && is_letter(at[len]) &&
	    (!len || !starts_part(at, at + len)))
		len++;
	len -= len > STEM_LETTERS || (len > 3 && (at[len - 1] | 0x20) == 's');
	for (int i = 0; len >= 3 && i < len; i++)
		stem = stem << 8 | (unsigned char)(at[i] | 0x20);
	return stem;
}
