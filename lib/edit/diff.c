/*
 * Myers's greedy diff, in rounds.  A round that has not reached the end after ROUND differences
 * keeps the path that got furthest, and the next round starts there.  That bounds memory and keeps
 * time linear, and only a very large change may come out longer than it need be.
 */
#include <stdlib.h>

#include "edit/lines.h"

#define ROUND 256

/* The lines of one text that the other has too.  No other line can be kept. */
struct side {
	const struct line *lines;
	size_t *index;
	long count;
};

struct search {
	struct side old, new;
	long *reach; /* for d differences and diagonal k = x - y, the furthest x, or -1 */
	size_t *kept;
};

static struct side
side_of(struct lines lines, struct lines other)
{
	HASHES_AUTO struct hashes present = { 0 };
	struct side side = { lines.at, xrealloc(NULL, (lines.count + 1) * sizeof(size_t)) };

	hashes_add_lines(&present, other);
	for (size_t i = 0; i < lines.count; i++)
		if (hashes_find(&present, lines.at[i].hash) != NOWHERE)
			side.index[side.count++] = i;
	return side;
}

static bool
same(const struct search *search, long x, long y)
{
	return x < search->old.count &&
	    y < search->new.count &&line_equal(search->old.lines[search->old.index[x]],
	            search->new.lines[search->new.index[y]]);
}

static long *
reach(const struct search *search, long d, long k)
{
	return &search->reach[d * (d + 1) / 2 + (k + d) / 2];
}

/* Returns the x at which the best path enters diagonal k, or -1.  *from is where it came from. */
static long
enter(const struct search *search, long d, long k, long *from)
{
	if (d == 0)
		return 0;

	long down = k < d ? *reach(search, d - 1, k + 1) : -1;
	long right = k > -d ? *reach(search, d - 1, k - 1) : -1;

	if (down - k > search->new.count)
		down = -1;
	right = right >= 0 && right < search->old.count ? right + 1 : -1;
	*from = right > down ? k - 1 : k + 1;
	return right > down ? right : down;
}

static void
advance(struct side *side, long count)
{
	side->index += count;
	side->count -= count;
}

/* Notes the lines that the path to this point keeps, and moves both sides past it. */
static void
take_path(struct search *search, long d, long k)
{
	long end_x = *reach(search, d, k), end_y = end_x - k;

	for (long from = 0; d >= 0; d--, k = from)
		for (long x = enter(search, d, k, &from); x < *reach(search, d, k); x++)
			search->kept[search->new.index[x - k]] = search->old.index[x];
	advance(&search->old, end_x);
	advance(&search->new, end_y);
}

static void
run_round(struct search *search)
{
	long best = -1, best_d = 0, best_k = 0, from;
	long goal = search->old.count + search->new.count;

	for (long d = 0; d <= ROUND && best < goal; d++)
		for (long k = -d; k <= d; k += 2) {
			long x = enter(search, d, k, &from);

			while (x >= 0 && same(search, x, x - k))
				x++;
			*reach(search, d, k) = x;
			if (x >= 0 && 2 * x - k > best) {
				best = 2 * x - k;
				best_d = d;
				best_k = k;
			}
		}
	take_path(search, best_d, best_k);
}

size_t *
lines_diff(struct lines old, struct lines new)
{
	size_t most = old.count + new.count < ROUND ? old.count + new.count : ROUND;
	struct search search = { side_of(old, new), side_of(new, old),
		xrealloc(NULL, (most + 1) * (most + 2) / 2 * sizeof(long)),
		xrealloc(NULL, (new.count + 1) * sizeof(size_t)) };
	size_t *old_index = search.old.index, *new_index = search.new.index;

	for (size_t i = 0; i < new.count; i++)
		search.kept[i] = NOWHERE;
	for (; search.old.count &&
	     search.new.count &&same(&search, search.old.count - 1, search.new.count - 1);
	     search.old.count--, search.new.count--)
		search.kept[new_index[search.new.count - 1]] = old_index[search.old.count - 1];
	while (search.old.count && search.new.count)
		run_round(&search);
	free(old_index);
	free(new_index);
	free(search.reach);
	return search.kept;
}

bool
lines_next_change(struct lines old, struct lines new, const size_t *kept, struct change *change)
{
	size_t x = change->old_to, y = change->new_to;

	for (; y < new.count &&kept[y] == x; y++)
		x++;
	change->old_from = x;
	change->new_from = y;
	while (y < new.count && kept[y] == NOWHERE)
		y++;
	change->old_to = y < new.count ? kept[y] : old.count;
	change->new_to = y;
	return change->old_to > x || y > change->new_from;
}
