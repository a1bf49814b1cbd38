/* Scores the pieces of the best files: by frames, by names, by who calls whom, and by words. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "doc/doc.h"
#include "pick/picking.h"

/* What a piece earns. */
#define AT_FRAME 3.0
#define SHARES_WORDS 0.4
#define FROM_CALLER 0.5
#define FROM_CONTAINER 0.12
#define HOPS 3
#define CALLED_FROM_BEST 3.0 /* what a file earns for its symbols, on the scale of clues.c */

struct definition {
	struct candidate *file;
	struct symbol *symbol;
};

static struct symbol *
symbol_at(const struct candidate *file, int index)
{
	return index < 0 ? NULL : &ITEMS(struct symbol, file->symbols)[index];
}

static void
index_definitions(const struct picking *picking, struct words *defined)
{
	EACH (struct candidate *, file, picking->best)
		EACH (struct symbol, symbol, (*file)->symbols) {
			struct word *name = words_add(defined, symbol->name, strlen(symbol->name));

			/* A name that is defined everywhere tells nothing. */
			if (ITEM_COUNT(struct definition, name->items) < 32)
				buf_add(&name->items, &(struct definition){ *file, symbol },
				    sizeof(struct definition));
		}
}

/* The definitions of a name share its weight, each by the score of its file. */
static void
credit_names(const struct words *defined, const struct words *names)
{
	WORDS_EACH (name, names) {
		const struct word *known = words_find(defined, name->text, name->len);
		double total = 0;

		if (!known)
			continue;
		EACH (struct definition, each, known->items)
			total += each->file->score;
		EACH (struct definition, each, known->items)
			each->symbol->score = fmax(
			    each->symbol->score, name->weight * sqrt(each->file->score / total));
	}
}

static double
frame_weight(const struct candidate *file, int first, int last)
{
	double weight = 0;

	EACH (struct frame, frame, file->frames)
		if (frame->line >= first && frame->line <= last)
			weight = fmax(weight, frame->weight);
	return weight;
}

/* Using a class runs its constructor and its operators, which no caller names. */
static double
inherited_score(const struct candidate *file, const struct symbol *symbol)
{
	const struct symbol *parent = symbol_at(file, symbol->parent);
	bool is_implicit = symbol->name[0] == '_' || strcmp(symbol->name, "constructor") == 0;

	return parent ? parent->score * FROM_CONTAINER * (is_implicit ? 3 : 1) : 0;
}

static double
symbol_score(const struct candidate *file, const struct piece *piece)
{
	const struct symbol *symbol = symbol_at(file, piece->symbol);

	if (!symbol)
		return 0;
	return fmax(fmax(symbol->score, inherited_score(file, symbol)),
	    symbol->is_container ? 0 : frame_weight(file, symbol->first, symbol->last));
}

static void
follow_calls(const struct picking *picking, const struct words *defined)
{
	WORDS_AUTO struct words called = { 0 };

	EACH (struct candidate *, file, picking->best)
		EACH (struct piece, piece, (*file)->pieces) {
			double weight = FROM_CALLER * symbol_score(*file, piece);
			const char *at = source_line(*file, piece->first),
			           *end = source_line(*file, piece->last + 1);

			for (size_t len; weight > 0.02 && (len = next_name(&at, end)); at += len)
				if (words_find(defined, at, len))
					words_raise(&called, at, len, weight);
		}
	credit_names(defined, &called);
}

static int
score_words(const struct picking *picking, struct error *err)
{
	BUF_AUTO struct buf passages = { 0 };
	size_t count = 0;

	EACH (struct candidate *, file, picking->best)
		EACH (struct piece, piece, (*file)->pieces) {
			const struct symbol *symbol = symbol_at(*file, piece->symbol);
			const char *start = source_line(*file, piece->first);

			buf_add(&passages,
			    &(struct doc_passage){ symbol ? symbol->name : "", start,
			        source_line(*file, piece->last + 1) - start },
			    sizeof(struct doc_passage));
		}

	struct doc_passage *scored = ITEMS(struct doc_passage, passages);

	if (doc_score(scored, ITEM_COUNT(struct doc_passage, passages), buf_string(&picking->query),
	        err) < 0)
		return -1;
	EACH (struct candidate *, file, picking->best)
		EACH (struct piece, piece, (*file)->pieces)
			piece->score = SHARES_WORDS * scored[count++].score;
	return 0;
}

static void
score_pieces(struct candidate *file)
{
	double best = 0;

	EACH (struct piece, piece, file->pieces) {
		double own = symbol_score(file, piece);

		best = fmax(best, own);
		piece->score +=
		    own + AT_FRAME * frame_weight(file, piece->first - 3, piece->last + 3);
		/* The first piece has the imports, which an edit often needs. */
		if (piece->first == 1)
			piece->score += file->is_failing ? 0.5 : 0.1;
	}
	if (file->kind == FILE_CODE)
		file->score += CALLED_FROM_BEST * best;
}

static int
by_score(const void *left, const void *right)
{
	const struct candidate *a = *(struct candidate *const *)left,
	                       *b = *(struct candidate *const *)right;

	if (a->is_named != b->is_named)
		return b->is_named - a->is_named;
	return a->score != b->score ? (a->score < b->score ? 1 : -1) : (a > b) - (a < b);
}

void
rank_sort(struct picking *picking)
{
	if (picking->best.len)
		qsort(picking->best.data, ITEM_COUNT(struct candidate *, picking->best),
		    sizeof(struct candidate *), by_score);
}

static int
piece_by_place(const void *left, const void *right)
{
	return ((const struct piece *)left)->first - ((const struct piece *)right)->first;
}

static int
piece_by_score(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return a->score != b->score ? (a->score < b->score ? 1 : -1) : piece_by_place(a, b);
}

void
rank_pieces_by_score(struct piece *pieces, size_t count)
{
	qsort(pieces, count, sizeof *pieces, piece_by_score);
}

void
rank_pieces_by_place(struct piece *pieces, size_t count)
{
	qsort(pieces, count, sizeof *pieces, piece_by_place);
}

int
rank_pieces(struct picking *picking, struct error *err)
{
	WORDS_AUTO struct words defined = { 0 };

	if (score_words(picking, err) < 0)
		return -1;
	index_definitions(picking, &defined);
	credit_names(&defined, &picking->names);
	for (int hop = 0; hop < HOPS; hop++)
		follow_calls(picking, &defined);
	EACH (struct candidate *, file, picking->best)
		score_pieces(*file);
	rank_sort(picking);
	return 0;
}
