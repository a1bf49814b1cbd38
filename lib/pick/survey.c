/* Reads every file once, for the names that it defines and the words that it shares with the clues.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pick/picking.h"

#define MAX_TERMS 64
#define TERM_SLOTS 4096
#define OPENINGS (1 << 15)
#define SURVEYED_SIZE (1 << 20) /* A larger file is data, unless a clue names it. */
#define SHORTLIST 16
#define SHORTLIST_BYTES 900000

/* What a file earns at most, on the scale of clues.c. */
#define DEFINES_NAME 5.0
#define SHARES_WORDS 3.0
#define FROM_IMPORTER 0.2 /* of the score of each of the best few files */
#define IMPORTERS 3

struct survey {
	struct picking *picking;
	bool opens_term[OPENINGS]; /* by three letters, of five bits each */
	uint64_t terms[MAX_TERMS];
	int term_count;
	unsigned char slots[TERM_SLOTS];    /* by the hash of a stem: its index in terms, plus 1 */
	unsigned char (*counts)[MAX_TERMS]; /* for each file */
};

static unsigned char *
slot_of(struct survey *survey, uint64_t stem)
{
	size_t at = stem * 0x9e3779b97f4a7c15 >> 52;

	while (survey->slots[at] && survey->terms[survey->slots[at] - 1] != stem)
		at = (at + 1) % TERM_SLOTS;
	return &survey->slots[at];
}

static unsigned
shift_in(unsigned opening, uint64_t letter)
{
	return (opening << 5 | (letter & 31)) % OPENINGS;
}

static unsigned
opening_of(uint64_t stem)
{
	while (stem >> 24)
		stem >>= 8;
	return shift_in(shift_in(shift_in(0, stem >> 16), stem >> 8), stem);
}

static void
choose_terms(struct survey *survey, const struct buf *query)
{
	const char *start = buf_string(query), *end = start + query->len;

	for (const char *at = start; at < end && survey->term_count < MAX_TERMS; at++) {
		uint64_t stem = stem_at(start, at, end);

		if (stem && !*slot_of(survey, stem)) {
			survey->opens_term[opening_of(stem)] = true;
			survey->terms[survey->term_count] = stem;
			*slot_of(survey, stem) = ++survey->term_count;
		}
	}
}

/* This sees every byte, so it cuts a word only where three letters may open a term. */
static void
count_terms(
    struct survey *survey, unsigned char *counts, const char *start, const char *end, int worth)
{
	unsigned opening = 0;

	for (const char *at = start; at < end; at++) {
		opening = shift_in(opening, (unsigned char)*at);
		if (!survey->opens_term[opening] || at - start < 2)
			continue;

		int slot = *slot_of(survey, stem_at(start, at - 2, end));

		if (slot && counts[slot - 1] < 200)
			counts[slot - 1] += worth;
	}
}

static void
note_definition(struct picking *picking, struct candidate *file, const char *name, size_t len)
{
	struct word *word = words_find(&picking->names, name, len);
	size_t count = word ? ITEM_COUNT(struct candidate *, word->items) : 0;

	if (word && (!count || ITEMS(struct candidate *, word->items)[count - 1] != file))
		buf_add(&word->items, &file, sizeof(struct candidate *));
}

/* Cutting words costs most, so it stops after so many bytes, except in the names of definitions. */
static void
survey_text(struct survey *survey, struct candidate *file, const struct buf *text, size_t most)
{
	unsigned char *counts = survey->counts[file - survey->picking->files];
	const char *at = buf_string(text), *end = at + text->len, *name;

	count_terms(survey, counts, file->path, strchr(file->path, '\0'), 8);
	count_terms(survey, counts, at, text->len < most ? end : at + most, 1);
	for (const char *stop; file->kind == FILE_CODE && at < end; at = stop + 1) {
		stop = memchr(at, '\n', end - at);
		stop = stop ? stop : end;

		size_t len = source_defined_name(at, stop, &name);

		if (len) {
			note_definition(survey->picking, file, name, len);
			count_terms(survey, counts, name, name + len, 3);
		}
	}
}

static bool
has_led_to_code(const struct picking *picking)
{
	for (size_t i = 0; i < picking->count; i++)
		if (picking->files[i].kind == FILE_CODE && picking->files[i].clue > 0)
			return true;
	return false;
}

static void
read_files(struct survey *survey)
{
	struct picking *picking = survey->picking;
	bool has_lead = has_led_to_code(picking);
	BUF_AUTO struct buf text = { 0 };
	struct error ignored;

	for (struct candidate *file = picking->files; file < picking->files + picking->count;
	     file++) {
		if (file->kind == FILE_OTHER || file->size > SURVEYED_SIZE ||
		    (has_lead && file->kind == FILE_TEST))
			continue;
		if (repo_read(picking->repo, file->path, &text, &ignored) < 0 ||
		    strlen(buf_string(&text)) < text.len)
			file->kind = FILE_OTHER;
		else
			survey_text(survey, file, &text, has_lead ? 2048 : SURVEYED_SIZE);
	}
}

/* This is BM25, scaled so that the best file earns SHARES_WORDS. */
static void
score_words(const struct survey *survey)
{
	struct candidate *files = survey->picking->files;
	size_t count = survey->picking->count;
	double rarity[MAX_TERMS] = { 0 }, best = 0;

	for (size_t i = 0; i < count; i++)
		for (int term = 0; term < survey->term_count; term++)
			rarity[term] += survey->counts[i][term] > 0;
	for (int term = 0; term < survey->term_count; term++)
		rarity[term] = log(1 + ((double)count - rarity[term] + 0.5) / (rarity[term] + 0.5));
	for (size_t i = 0; i < count; i++) {
		double damping = 1 + sqrt((double)files[i].size / 10000);

		for (int term = 0; term < survey->term_count; term++)
			files[i].score += rarity[term] * survey->counts[i][term] /
			    (survey->counts[i][term] + damping);
		best = fmax(best, files[i].score);
	}
	for (size_t i = 0; best > 0 && i < count; i++)
		files[i].score *= SHARES_WORDS / best;
}

/* Of several files that define a name, the one that other clues point to is likelier to be meant.
 */
static void
score_definitions(struct picking *picking)
{
	WORDS_EACH (name, &picking->names) {
		double total = 0;

		EACH (struct candidate *, file, name->items)
			total += 1 + (*file)->clue;
		EACH (struct candidate *, file, name->items)
			(*file)->score += DEFINES_NAME * name->weight * (1 + (*file)->clue) / total;
	}
}

static double
closeness_to_tests(const struct buf *tests, const struct candidate *file)
{
	double best = tests->len ? 0 : 1;

	EACH (struct candidate *, test, *tests)
		best = fmax(best, paths_closeness((*test)->path, file->path));
	return best;
}

static void
score_files(struct picking *picking)
{
	static const double worth[] = { [FILE_TEXT] = 0.3, [FILE_CODE] = 1, [FILE_TEST] = 0.2 };
	struct candidate *end = picking->files + picking->count;
	BUF_AUTO struct buf tests = { 0 };

	for (struct candidate *file = picking->files; file < end; file++)
		if (file->is_failing)
			buf_add(&tests, &file, sizeof(struct candidate *));
	for (struct candidate *file = picking->files; file < end; file++) {
		/* With no clue at all, the files near the top come first. */
		double base = 0.01 / (double)(basename(file->path) - file->path + 1);

		file->score =
		    file->clue * (file->kind == FILE_TEST && !file->is_failing ? 0.5 : 1) +
		    (file->score + base) * worth[file->kind] *
		        (0.4 + 0.6 * closeness_to_tests(&tests, file));
	}
}

/* A fault often lies one step beyond the files that the clues lead to. */
static void
follow_imports(struct picking *picking)
{
	int followed = 0;

	for (struct candidate *file = picking->files; file < picking->files + picking->count;
	     file++) {
		if (file->is_named || (file->score > 0 && file->size > 0))
			buf_add(&picking->best, &file, sizeof(struct candidate *));
		file->clue = 0;
	}
	rank_sort(picking);
	EACH (struct candidate *, file, picking->best)
		if ((*file)->kind == FILE_CODE && followed++ < IMPORTERS &&
		    source_load(picking, *file))
			paths_follow_imports(picking, *file, FROM_IMPORTER * (*file)->score);
	EACH (struct candidate *, file, picking->best)
		(*file)->score += (*file)->clue;
	rank_sort(picking);
}

static void
shortlist(struct picking *picking)
{
	size_t kept = 0, ranked = 0, bytes = 0;

	EACH (struct candidate *, each, picking->best) {
		struct candidate *file = *each;
		bool has_room = ranked < SHORTLIST &&
		    (bytes + file->size < SHORTLIST_BYTES || file->frames.len || ranked < 3);

		if ((file->is_named || file->is_failing || has_room) &&
		    source_load(picking, file)) {
			ITEMS(struct candidate *, picking->best)[kept++] = file;
			ranked += !file->is_named;
			bytes += file->size;
		}
	}
	buf_resize(&picking->best, kept * sizeof(struct candidate *));
}

void
survey_files(struct picking *picking)
{
	struct survey survey = { picking };
	size_t size = (picking->count + 1) * sizeof *survey.counts;

	survey.counts = memset(xrealloc(NULL, size), 0, size);
	choose_terms(&survey, &picking->query);
	read_files(&survey);
	score_words(&survey);
	score_definitions(picking);
	score_files(picking);
	follow_imports(picking);
	shortlist(picking);
	free(survey.counts);
}
