/* Tells the model why a hunk has no place, with the real lines that it needs to try again. */
#include <string.h>

#include "base/text.h"
#include "edit/hunk.h"

#define WIDTH 160    /* bytes of one line */
#define EXCERPTS 850 /* bytes of the file's lines, so that the message fits in a struct error */
#define LINES_SHOWN 12

static void
add_line(struct buf *out, struct line line)
{
	buf_add(out, line.text, text_valid_len(line.text, line.len < WIDTH ? line.len : WIDTH));
	buf_add_string(out, line.len > WIDTH ? " [cut]\n" : "\n");
}

/* Appends the lines around the one at `middle`, as many as fit in `room` bytes and `most` lines. */
static void
add_excerpt(struct buf *out, const struct file *file, size_t middle, size_t most, size_t room)
{
	const struct line *real = file->lines.at;
	size_t from = middle, to = middle, used = 0;

	while (to - from < most && (from > 0 || to < file->lines.count)) {
		bool down = to < file->lines.count && (from == 0 || to - middle <= middle - from);
		size_t len = real[down ? to : from - 1].len;

		used += len < WIDTH ? len + 1 : WIDTH + 7;
		if (used > room && to > from)
			break;
		to += down;
		from -= !down;
	}
	/* The model knows the lines by the numbers that they had before this reply. */
	buf_format(out, "--- from line %zu:\n", real[from].number ? real[from].number : from + 1);
	for (size_t i = from; i < to; i++)
		add_line(out, real[i]);
}

/* Returns the index at which most of the old lines' text would agree with the file's. */
static bool
best_alignment(struct lines real, struct lines old, long *start)
{
	HASHES_AUTO struct hashes wanted = { 0 };
	size_t count = real.count + old.count, best = 0;
	AUTO_FREE size_t *votes =
	    memset(xrealloc(NULL, count * sizeof *votes), 0, count * sizeof *votes);

	hashes_add_lines(&wanted, old);
	for (size_t i = 0; i < real.count; i++) {
		size_t own = hashes_find(&wanted, real.at[i].hash);

		if (own == NOWHERE)
			continue;

		size_t slot = i + old.count - own;

		votes[slot] += line_trim(real.at[i]).len;
		if (votes[slot] > votes[best])
			best = slot;
	}
	*start = (long)best - (long)old.count;
	/* A brace or an "else" alone says nothing about the place. */
	return votes[best] > 5;
}

/* Returns the index of the line that has most of the old lines' words, and fewest others. */
static size_t
most_alike(struct lines real, struct lines old)
{
	HASHES_AUTO struct hashes words = { 0 };
	struct line word;
	size_t best = 0;
	double best_score = 0;

	for (size_t i = 0; i < old.count; i++)
		for (struct line rest = old.at[i]; line_next_word(&rest, &word);)
			hashes_add(&words, word.hash, 0);
	for (size_t i = 0; i < real.count; i++) {
		double shared = 0, all = 1;

		for (struct line rest = real.at[i]; line_next_word(&rest, &word);) {
			shared += hashes_find(&words, word.hash) != NOWHERE ? (double)word.len : 0;
			all += (double)word.len;
		}
		if (shared * shared / all > best_score) {
			best_score = shared * shared / all;
			best = i;
		}
	}
	return best;
}

/* Names the first old line that differs from the file's, and returns the index of the file's. */
static size_t
add_difference(struct buf *out, struct lines real, struct lines old, long start)
{
	for (size_t i = 0; i < old.count; i++) {
		long at = start + (long)i;

		if (at >= 0 && (size_t)at < real.count && real.at[at].hash == old.at[i].hash)
			continue;
		buf_add_string(out,
		    line_is_blank(old.at[i]) ? " It has a blank line that the file lacks.\n"
		                             : " Its first line that differs is:\n");
		if (!line_is_blank(old.at[i]))
			add_line(out, old.at[i]);
		return at < 0 ? 0 : (size_t)at < real.count ? (size_t)at : real.count - 1;
	}
	buf_add_string(out, " Its indentation differs from the file's.\n");
	return start + (old.count < LINES_SHOWN ? old.count : LINES_SHOWN) / 2;
}

static bool
is_applied_already(struct draft *draft, const struct file *file, const struct hunk *hunk)
{
	struct hunk result = { .old = lines_trim(hunk->new) };
	struct places found;

	return result.old.count && hunk_find(draft, file, &result, &found) == 0 && found.count == 1;
}

int
hunk_refuse_missing(struct draft *draft, const struct file *file, const struct hunk *hunk)
{
	BUF_AUTO struct buf words = { 0 };
	size_t middle;
	long start;

	buf_format(&words, "%s %zu of '%.200s' does not match the file", hunk->kind, hunk->number,
	    file->path);
	if (!file->lines.count)
		return refuse(draft, "%s, which is empty", words.data);
	buf_add_string(&words,
	    is_applied_already(draft, file, hunk) ? ", which has its new lines already." : ".");
	if (best_alignment(file->lines, hunk->old, &start)) {
		middle = add_difference(&words, file->lines, hunk->old, start);
	} else {
		middle = most_alike(file->lines, hunk->old);
		buf_add_string(&words, "\n");
	}
	buf_add_string(&words, "Copy whole lines exactly. The nearest real lines are these.\n");
	add_excerpt(&words, file, middle, LINES_SHOWN, EXCERPTS);
	return refuse(draft, "%.*s", (int)words.len - 1, words.data);
}

int
hunk_refuse_ambiguous(struct draft *draft, const struct file *file, const struct hunk *hunk,
    const struct places *found)
{
	BUF_AUTO struct buf words = { 0 };
	size_t shown = found->count < PLACES_SHOWN ? found->count : PLACES_SHOWN;

	buf_format(&words, "%s %zu of '%.200s' matches %zu places, at lines", hunk->kind,
	    hunk->number, file->path, found->count);
	for (size_t i = 0; i < shown; i++) {
		size_t number = file->lines.at[found->at[i]].number;

		buf_format(&words, "%s %zu", i ? "," : "", number ? number : found->at[i] + 1);
	}
	buf_format(&words, "%s. Add lines from around the one that you mean.\n",
	    shown < found->count ? " and more" : "");
	for (size_t i = 0; i < shown; i++)
		add_excerpt(&words, file, found->at[i], 5, EXCERPTS / shown);
	return refuse(draft, "%.*s", (int)words.len - 1, words.data);
}
