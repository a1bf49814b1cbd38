/* A hunk is some lines to find in a file, and the lines that take their place. */
#pragma once
#include "edit/draft.h"

struct hunk {
	const char *kind; /* "block" or "hunk"; with `number`, this names it in a refusal */
	size_t number;
	struct lines old, new;

	/* These choose between several places that match.  Each may be 0. */
	size_t line;     /* the number that the first old line had before the reply */
	size_t from, to; /* the indexes between which the format says that it starts */
	bool at_end;

	size_t end; /* Once it is applied, this is the index after its last line. */
};

#define PLACES_SHOWN 5
/* The places that match best.  Only the first few are kept. */
struct places {
	size_t count, at[PLACES_SHOWN];
};

/* hunk.c */
/* Finds the old lines in a file that has been read.  There must be at least one. */
int hunk_find(struct draft *, const struct file *, const struct hunk *, struct places *);
/* Applies the hunk at the only place that matches, or refuses it. */
int hunk_apply(struct draft *draft, struct file *file, struct hunk *hunk);
/* Applies it at this index, where its old lines must match. */
int hunk_apply_at(struct draft *draft, struct file *file, struct hunk *hunk, size_t at);

/* refusal.c: these return -1. */
int hunk_refuse_missing(struct draft *, const struct file *, const struct hunk *);
int hunk_refuse_ambiguous(
    struct draft *, const struct file *, const struct hunk *, const struct places *);

/* fragment.c: signs that new lines are less than all of what they replace. */
/* Returns the index of a new line such as "# ... the rest is unchanged", or NOWHERE. */
size_t fragment_placeholder(struct lines old, struct lines new);
/* Adds the words of the text's lines that speak of removing something. */
void fragment_note_removals(struct hashes *removals, struct lines text);
/* Returns whether new is only a part of the file, and if so appends the reason. */
bool fragment_of(struct lines old, struct lines new, const struct hashes *removals, struct buf *);
/* Whether new is plainly a version of old: it has most of its lines, or all its definitions. */
bool fragment_resembles(struct lines old, struct lines new);
/* Whether each is one line, and they have most of their words in common. */
bool fragment_is_tiny_rewrite(struct lines old, struct lines new);
