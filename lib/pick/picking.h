/*
 * The steps of a pick, in their order:
 *
 *     again.c    takes back an earlier pick
 *     clues.c    reads the task, the failure and the failing test
 *     survey.c   scores every file in one cheap pass
 *     outline.c  cuts the best few into pieces, at the symbols that ctags finds
 *     rank.c     scores the pieces, and the files by them
 *     choose.c   shares out the budget
 *     map.c      describes the whole repository
 */
#pragma once
#include "pick/pick.h"
#include "pick/words.h"

#define ITEMS(type, buffer) ((type *)(buffer).data)
#define ITEM_COUNT(type, buffer) ((buffer).len / sizeof(type))
#define EACH(type, item, buffer)                                                                   \
	for (type *item = ITEMS(type, buffer);                                                     \
	     item && item < ITEMS(type, buffer) + ITEM_COUNT(type, buffer); item++)

/* A line that the failure points to. */
struct frame {
	int line;
	double weight;
};

struct symbol {
	char *name;
	int first, last;
	bool is_container; /* It holds other symbols, as a class does. */
	int parent;        /* the index of its container, or -1 */
	double score;
};

/* A file's pieces follow each other, and cover all of it. */
struct piece {
	int first, last;
	int symbol; /* an index, or -1 */
	double score;
	bool is_shown;
};

struct candidate {
	const char *path;
	int64_t size;
	enum { FILE_OTHER, FILE_TEXT, FILE_CODE, FILE_TEST } kind;
	bool is_named;   /* by --file */
	bool is_held;    /* The record has it already, or has deleted it. */
	bool is_failing; /* It is a test that the failure names. */
	bool is_taken;
	double clue; /* from frames, and from its ties to the failing test */
	double score;
	struct buf frames;
	/* The rest is filled in only for the best files. */
	struct buf text;
	int mode;
	struct buf lines; /* the offset of each line as a size_t, and then the text's length */
	struct buf symbols, pieces;
};

struct picking {
	struct repo *repo;
	const char *workdir; /* where the repository lay when the check ran */
	struct candidate *files;
	size_t count;
	struct words by_stem; /* Each word's items are the files that have it as their name. */
	struct words names;   /* the identifiers of the clues; their items are the defining files */
	struct buf query;     /* the clues as prose, the most telling first */
	struct buf best;      /* pointers to the best files, in order */
};

/* paths.c */
void paths_index(struct picking *);
struct candidate *paths_find(const struct picking *, const char *path);
/* Returns the file that a program's output means by this path, or NULL. */
struct candidate *paths_resolve(const struct picking *, const char *path, size_t len);
/* Adds this weight to the clue of each file that this one imports. */
void paths_follow_imports(const struct picking *, const struct candidate *from, double weight);
/* Adds this weight to the clue of the files that the test is named after. */
void paths_follow_test_name(const struct picking *, const struct candidate *test, double weight);
/* Returns from 0 to 1 how much of their directories two paths share. */
double paths_closeness(const char *a, const char *b);

/* source.c */
/* Reads the file, unless that has been done.  Returns false if it is not text that may be shown. */
bool source_load(const struct picking *, struct candidate *file);
int source_line_count(const struct candidate *file);
/* Returns the start of the line, counting from 1.  One past the last line is the text's end. */
const char *source_line(const struct candidate *file, int line);
/* Finds the name that this line defines, by its look alone.  Returns its length, or 0. */
size_t source_defined_name(const char *line, const char *end, const char **name);

int again_forget_pick(struct repo *, jv *record, struct error *err);
void clues_gather(struct picking *, jv record);
void survey_files(struct picking *);
void outline_files(struct picking *);
int rank_pieces(struct picking *, struct error *err);
/* Puts the best files in order of their scores, after those that are named. */
void rank_sort(struct picking *);
void rank_pieces_by_score(struct piece *pieces, size_t count);
void rank_pieces_by_place(struct piece *pieces, size_t count);
void choose_files(struct picking *, long long budget, jv *record, jv *excerpts);
void map_describe(const struct picking *, size_t limit, struct buf *map);
