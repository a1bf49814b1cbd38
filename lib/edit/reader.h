/* Reads a reply from top to bottom, and applies each edit to the draft as it is met. */
#pragma once
#include "edit/hunk.h"

/* A line of three or more backticks or tildes. */
struct fence {
	char mark;
	size_t marks, indent;
	struct line info; /* what follows the marks */
};

/* A fenced block that no line names.  It counts only if it plainly is a shown file, rewritten. */
struct loose_block {
	struct lines body;
	struct line language;
	size_t line; /* the index of its fence */
	bool closed;
};

struct reader {
	struct draft *draft;
	struct lines lines;
	size_t at;              /* the index of the next line */
	size_t floor;           /* the index after the last edit, above which no name is sought */
	size_t first;           /* the index at which the first edit starts */
	size_t edits;           /* how many have been met, whether or not they change anything */
	struct fence fence;     /* the one around the edits under way; its `marks` is 0 outside */
	struct file *last;      /* the file of the last block or hunk */
	jv numbers;             /* for each path, how many blocks or hunks it has had */
	struct hashes removals; /* see fragment_note_removals() */
	struct buf loose;       /* an array of struct loose_block */
};

struct format {
	/* Whether an edit in this format starts at the index. */
	bool (*starts)(const struct reader *, size_t at);
	/* Applies the edit at reader->at, and moves past it. */
	int (*read)(struct reader *);
};

extern const struct format blocks_format, unified_format, envelope_format, directive_format;

/* reader.c */
int reader_run(struct reader *reader);
/* Returns the line at the index, or an empty one past the end. */
struct line reader_line(const struct reader *reader, size_t at);
bool fence_parse(struct line line, struct fence *fence);
bool fence_is_shell(struct line info);
bool fence_is_diff(struct line info);
/* Whether the line at the index closes the fence around the edits under way. */
bool reader_closes(const struct reader *reader, size_t at);
/* Notes that an edit starts at the index. */
void reader_count_edit(struct reader *reader, size_t at);
/* Numbers the hunk, and makes the file the one that the next hunk is for unless it names another.
 */
void reader_number(struct reader *reader, struct file *file, struct hunk *hunk);
/* Finds the file of a hunk at the index that has no name, by where its old lines are. */
int reader_infer_file(struct reader *, size_t at, struct lines old, struct file **file);

/* name.c: these return NULL if there is no name.  A name lasts as long as the draft. */
/* Returns the path that is alone on the line, apart from markup. */
const char *name_alone(struct draft *draft, struct line line);
/* The same, for a line where a name is due.  Any word will do there, if it names a file. */
const char *name_expected(struct draft *draft, struct line line);
/* Returns the path after a directive's colon, without its quotes. */
const char *name_unquoted(struct draft *draft, struct line line);
const char *name_in_fence(struct draft *draft, const struct fence *fence);
/* Returns the index of the last line above this one that is neither blank nor a fence, or NOWHERE.
 */
size_t name_line_above(const struct reader *reader, size_t at);
/* Returns the path that stands above the index, outside or inside a fence or on it. */
const char *name_above(struct reader *reader, size_t at);
/* Moves the next word that looks like a path out of a sentence. */
const char *name_next_mention(struct draft *draft, struct line *sentence);
/* Returns the only path, or the only word, of the line above the index. */
const char *name_to_fill(struct reader *reader, size_t at);
/* Returns the path that the sentence above the index says is to be created. */
const char *name_to_create(struct reader *reader, size_t at);

/* blocks.c: whether the line opens or closes a search-and-replace block. */
bool blocks_is_marker(struct line line);
/* unified.c: applies the lines of a diff that has no header at all, up to the closing fence. */
int unified_read_bare(struct reader *reader, const char *name);

/* whole.c */
/* Returns the index of the line that closes the fence at reader->at, or the number of lines. */
size_t whole_find_end(const struct reader *, const struct fence *, const char *name);
/* Takes the fenced block from reader->at to `end`, in which no other format starts. */
int whole_read(struct reader *, const struct fence *, const char *name, size_t end);
/* Applies the loose blocks that are plainly shown files. */
int whole_read_loose(struct reader *reader);
/* Makes the lines the file's content, whether or not it exists. */
int whole_write(struct reader *reader, struct file *file, struct lines lines);
