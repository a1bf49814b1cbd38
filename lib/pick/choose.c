/* Shares the budget out among the best files.  One that passes its share is shown in excerpts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pick/picking.h"
#include "record/record.h"

#define MOST_FILES 10
#define LEAST_SCORE 0.08 /* of the best file's */
#define LEAST_SHARE 1500
#define TEST_SHARE 0.1 /* of the budget, for the failing tests */

static long long
characters(const char *at, const char *end)
{
	long long count = 0;

	for (; at < end; at++)
		count += (*at & 0xc0) != 0x80;
	return count;
}

static long long
size_of_lines(const struct candidate *file, int first, int last)
{
	return characters(source_line(file, first), source_line(file, last + 1));
}

static long long
whole_size(const struct candidate *file)
{
	return size_of_lines(file, 1, source_line_count(file));
}

static long long
shown_size(jv entry, jv ranges)
{
	BUF_AUTO struct buf text = { 0 };
	struct error ignored;
	long long size = 0;
	int line = 1, range = 0;

	record_file_bytes(entry, &text, &ignored);
	for (const char *at = text.data, *end = at + text.len, *stop; at < end; at = stop, line++) {
		stop = memchr(at, '\n', end - at);
		stop = stop ? stop + 1 : end;
		range += line > json_number(json_item(json_item(ranges, range), 1), "");
		if (!json_length(ranges) ||
		    (range < json_length(ranges) &&
		        line >= json_number(json_item(json_item(ranges, range), 0), "")))
			size += characters(at, stop);
	}
	return size;
}

/* Shortens the piece to fit, from the end that is farther from a frame in it. */
static void
trim(const struct candidate *file, struct piece *piece, long long room)
{
	int centre = piece->first;

	EACH (struct frame, frame, file->frames)
		if (frame->line >= piece->first && frame->line <= piece->last)
			centre = frame->line;
	while (piece->first < piece->last && size_of_lines(file, piece->first, piece->last) > room)
		if (centre - piece->first > piece->last - centre)
			piece->first++;
		else
			piece->last--;
}

static long long
mark_pieces(struct candidate *file, long long room)
{
	size_t count = ITEM_COUNT(struct piece, file->pieces);
	long long used = 0;

	rank_pieces_by_score(ITEMS(struct piece, file->pieces), count);
	EACH (struct piece, piece, file->pieces) {
		if (!used)
			trim(file, piece, room);

		long long size = size_of_lines(file, piece->first, piece->last);

		piece->is_shown = used + size <= room &&
		    (!used || !file->is_failing || file->is_named || !file->frames.len ||
		        piece->score >= 0.5);
		used += piece->is_shown ? size : 0;
	}
	rank_pieces_by_place(ITEMS(struct piece, file->pieces), count);
	return used;
}

static jv
shown_ranges(const struct candidate *file)
{
	const struct piece *pieces = ITEMS(struct piece, file->pieces);
	size_t count = ITEM_COUNT(struct piece, file->pieces);
	jv ranges = jv_null();

	for (size_t i = 0; i < count; i++) {
		jv range = jv_null();

		if (!pieces[i].is_shown)
			continue;
		json_push(&range, json_count(pieces[i].first));
		while (i + 1 < count && pieces[i + 1].is_shown &&
		    pieces[i + 1].first == pieces[i].last + 1)
			i++;
		json_push(&range, json_count(pieces[i].last));
		json_push(&ranges, range);
	}
	return ranges;
}

/* Returns how much of the share the file has used.  A named file is taken even if nothing fits. */
static long long
take(struct candidate *file, long long share)
{
	long long size = whole_size(file);

	file->is_taken = true;
	if (size <= share || !size)
		return size;
	size = mark_pieces(file, share);
	if (!size && file->is_named)
		ITEMS(struct piece, file->pieces)->is_shown = true;
	file->is_taken = size || file->is_named;
	return size;
}

static double
claim(const struct candidate *file)
{
	return file->is_named || file->is_failing ? 1 : pow(file->score, 1.5);
}

/* Files that need less than their share go first, and leave the rest to the others. */
static long long
share_out(struct buf *group, long long room)
{
	struct candidate **files = ITEMS(struct candidate *, *group);
	size_t count = ITEM_COUNT(struct candidate *, *group);
	long long used = 0;

	for (; count > 0; count--) {
		double total = 0, left = (double)(room > used ? room - used : 0);
		size_t next = 0;

		for (size_t i = 0; i < count; i++)
			total += claim(files[i]);
		while (next < count &&
		    (double)files[next]->text.len > left * claim(files[next]) / total)
			next++;
		/* If none fits, the last one goes, since its share may be too small to be of use.
		 */
		next -= next == count;

		struct candidate *file = files[next];
		double share = left * claim(file) / total;

		if (count == 1 || file->is_named || file->is_failing ||
		    (double)file->text.len <= share)
			used += take(file, (long long)share);
		else if (share >= LEAST_SHARE / 3.0 && left >= (double)count * LEAST_SHARE)
			used += take(file, (long long)fmax(share, LEAST_SHARE));
		memmove(files + next, files + next + 1,
		    (count - next - 1) * sizeof(struct candidate *));
	}
	return used;
}

static void
add_to_record(const struct picking *picking, jv *record, jv *excerpts)
{
	jv files = json_has(*record, "files") ? jv_copy(json_at(*record, "files")) : jv_array();

	EACH (struct candidate *, file, picking->best)
		if ((*file)->is_taken) {
			json_push(&files,
			    record_file_entry((*file)->path, &(*file)->text, (*file)->mode));
			json_set(excerpts, (*file)->path, shown_ranges(*file));
		}
	json_set(record, "files", files);
}

void
choose_files(struct picking *picking, long long budget, jv *record, jv *excerpts)
{
	BUF_AUTO struct buf named = { 0 }, tests = { 0 }, others = { 0 };
	long long room = budget, wanted = 0;
	double best = 0;
	int rank = 0;

	JSON_EACH (file, json_at(*record, "files"))
		room -=
		    shown_size(file.value, json_key(*excerpts, json_string(file.value, "path")));
	EACH (struct candidate *, each, picking->best) {
		struct candidate *file = *each;
		struct buf *group = file->is_named ? &named : file->is_failing ? &tests : &others;

		best = fmax(best, group == &others ? file->score : 0);
		if (group == &others && (rank++ >= MOST_FILES || file->score < best * LEAST_SCORE))
			continue;
		if (!file->is_held)
			buf_add(group, &file, sizeof(struct candidate *));
		wanted += file->is_held ? 0 : whole_size(file);
	}

	double for_tests = fmax(TEST_SHARE * (double)room, fmin(2 * LEAST_SHARE, (double)room / 3));

	room -= share_out(&tests, wanted <= room ? room : (long long)for_tests);
	room -= share_out(&named, room);
	share_out(&others, room);
	add_to_record(picking, record, excerpts);
}
