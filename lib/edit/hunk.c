#include <string.h>

#include "edit/hunk.h"

enum fit { FIT_NONE, FIT_SHIFTED, FIT_BUT_FOR_ENDS, FIT_EXACT };

/* What the file's lines have at their start and the hunk's lack, or the other way round. */
struct shift {
	struct line added, removed;
};

static bool
shift_between(struct line real, struct line given, struct shift *shift)
{
	size_t has = line_indent(real), said = line_indent(given), both = has < said ? has : said;

	*shift = (struct shift){ { real.text, has - both }, { given.text, said - both } };
	return memcmp(real.text + has - both, given.text + said - both, both) == 0;
}

static enum fit
fit_at(const struct line *real, struct lines old, struct shift *shift)
{
	enum fit fit = FIT_EXACT;
	bool first = true;

	*shift = (struct shift){ { "" }, { "" } };
	for (size_t i = 0; i < old.count; i++) {
		struct shift own;

		if (!line_equal(line_trim(real[i]), line_trim(old.at[i])))
			return FIT_NONE;
		if (!line_equal(real[i], old.at[i]))
			fit = FIT_BUT_FOR_ENDS;
		if (line_is_blank(real[i]))
			continue;
		if (!shift_between(real[i], old.at[i], &own))
			return FIT_NONE;
		if (first)
			*shift = own;
		if (!line_equal(own.added, shift->added) ||
		    !line_equal(own.removed, shift->removed))
			return FIT_NONE;
		first = false;
	}
	return shift->added.len || shift->removed.len ? FIT_SHIFTED : fit;
}

/* Counts how much of what the format says about the hunk's place is true of this one. */
static int
evidence(const struct file *file, const struct hunk *hunk, size_t at)
{
	return 4 * (hunk->line && file->lines.at[at].number == hunk->line) +
	    4 * (hunk->at_end && at + hunk->old.count == file->lines.count) + (at >= hunk->from) +
	    (at >= hunk->from && at < hunk->to);
}

/* A rolling hash of the lines' hashes finds the candidates in one pass (Rabin and Karp). */
int
hunk_find(
    struct draft *draft, const struct file *file, const struct hunk *hunk, struct places *found)
{
	const uint64_t base = 0x9e3779b97f4a7c15;
	const struct line *real = file->lines.at;
	size_t count = hunk->old.count;
	uint64_t wanted = 0, window = 0, power = 1;
	int best = 0;

	*found = (struct places){ 0 };
	if (draft_spend(draft, file->lines.count + count) < 0)
		return -1;
	for (size_t i = 0; i < count; i++, power *= base)
		wanted = wanted * base + hunk->old.at[i].hash;
	for (size_t end = 0; end < file->lines.count; end++) {
		window = window * base + real[end].hash;
		if (end >= count)
			window -= power * real[end - count].hash;
		if (window != wanted || end + 1 < count)
			continue;
		if (draft_spend(draft, 10 * count) < 0)
			return -1;

		struct shift shift;
		size_t at = end + 1 - count;
		enum fit fit = fit_at(real + at, hunk->old, &shift);
		int rank = 16 * (int)fit + evidence(file, hunk, at);

		if (fit == FIT_NONE || rank < best)
			continue;
		if (rank > best)
			found->count = 0;
		best = rank;
		if (found->count < PLACES_SHOWN)
			found->at[found->count] = at;
		found->count++;
	}
	return 0;
}

/* Returns false if a line is too far to the left to be shifted with the rest. */
static bool
shift_lines(struct draft *draft, struct lines lines, struct shift shift, struct lines *shifted)
{
	for (size_t i = 0; i < lines.count; i++) {
		struct line line = lines.at[i];

		if (!line_is_blank(line) && (shift.added.len || shift.removed.len)) {
			if (line_indent(line) < shift.removed.len)
				return false;

			AUTO_FREE char *text = xformat("%.*s%.*s", LINE_ARGS(shift.added),
			    (int)(line.len - shift.removed.len), line.text + shift.removed.len);

			line.len = strlen(text);
			line.text = draft_keep(draft, text, line.len);
		}
		lines_add(shifted, line);
	}
	return true;
}

int
hunk_apply_at(struct draft *draft, struct file *file, struct hunk *hunk, size_t at)
{
	LINES_AUTO struct lines old = { 0 }, new = { 0 };
	struct lines real = lines_view(file->lines, at, at + hunk->old.count);
	size_t placeholder = fragment_placeholder(hunk->old, hunk->new);
	struct shift shift;

	if (placeholder != NOWHERE) {
		struct line line = line_trim(hunk->new.at[placeholder]);

		return refuse(draft,
		    "%s %zu of '%.300s' would put the placeholder '%.*s' where there is code; "
		    "write the lines out",
		    hunk->kind, hunk->number, file->path, LINE_ARGS(line));
	}
	fit_at(real.at, hunk->old, &shift);
	if (draft_spend(draft, shift.added.len * (real.count + hunk->new.count)) < 0)
		return -1;
	if (!shift_lines(draft, hunk->old, shift, &old) ||
	    !shift_lines(draft, hunk->new, shift, &new))
		return hunk_refuse_missing(draft, file, hunk);
	hunk->end = at + new.count;
	return file_splice(draft, file, at, old, new);
}

/* Drops the blank lines around the old lines, and as many from around the new ones. */
static bool
trim_edges(struct hunk *hunk)
{
	struct lines core = lines_trim(hunk->old), new = hunk->new;

	if (!core.count || core.count == hunk->old.count)
		return false;

	size_t before = core.at - hunk->old.at, after = hunk->old.count - core.count - before;
	size_t from = 0, to = new.count;

	while (from < before && from < to && line_is_blank(new.at[from]))
		from++;
	while (new.count - to < after && from < to &&line_is_blank(new.at[to - 1]))
		to--;
	hunk->old = core;
	hunk->new = lines_view(new, from, to);
	hunk->line += hunk->line ? before : 0;
	return true;
}

int
hunk_apply(struct draft *draft, struct file *file, struct hunk *hunk)
{
	struct hunk tried = *hunk;
	struct places found;

	if (file_adopt(draft, file, hunk->old) < 0 || file_adopt(draft, file, hunk->new) < 0 ||
	    hunk_find(draft, file, &tried, &found) < 0 ||
	    (!found.count && trim_edges(&tried) && hunk_find(draft, file, &tried, &found) < 0))
		return -1;
	if (found.count > 1 && lines_equal(hunk->old, hunk->new)) {
		hunk->end = hunk->from;
		return 0;
	}
	if (found.count != 1)
		return found.count ? hunk_refuse_ambiguous(draft, file, &tried, &found)
		                   : hunk_refuse_missing(draft, file, &tried);
	if (hunk_apply_at(draft, file, &tried, found.at[0]) < 0)
		return -1;
	hunk->end = tried.end;
	return 0;
}
