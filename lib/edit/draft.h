/*
 * A draft is a working copy of the record's files.  Edits change only the draft, and it replaces
 * the record's files at the end, so a reply is applied wholly or not at all.
 */
#pragma once
#include "edit/edit.h"
#include "edit/lines.h"

#define REPLY_LIMIT (8 << 20)
#define EDIT_LIMIT 10000
#define FILE_LIMIT 1000      /* paths that one reply may name */
#define LINE_LIMIT 1000000   /* lines of a reply, or of a file that it edits */
#define WORK_LIMIT 200000000 /* lines that the edits of one reply may be compared with */

#define refuse(draft, ...) fail((draft)->err, "edit_failed", __VA_ARGS__)

/* A path, whether or not a file is there.  An entry is null where there is no file. */
struct file {
	const char *path;
	jv original, before, entry; /* at first, before this reply, and apart from `lines` */
	bool listed;                /* The record's originals list it. */
	bool shown;                 /* The record's files hold it. */
	bool ignored;               /* An edit to it was left out. */
	struct file *moved_to;

	/* The text, once file_read() has been called.  Each line has an ending, even the last. */
	bool read, edited;
	struct lines lines;
	bool bom, no_last_newline;
	bool has_latin1, has_utf8; /* Some line has such characters beyond ASCII. */
};

struct draft {
	const struct edit_rules *rules;
	struct error *err;
	struct file **files;
	size_t count, named;
	jv index; /* from each path to its place in files */
	struct strvec owned;
	size_t work;
	const char *task; /* the record's, which is borrowed */
};

/* draft.c */
#define DRAFT_AUTO __attribute__((cleanup(draft_release)))
int draft_open(struct draft *, jv record, const struct edit_rules *, struct error *);
void draft_release(struct draft *draft);
/* Returns a copy, with a NUL after it, that lasts as long as the draft. */
const char *draft_keep(struct draft *draft, const char *bytes, size_t len);
/* Counts lines against WORK_LIMIT. */
int draft_spend(struct draft *draft, size_t lines);
/* Counts a comparison of two whole texts, which costs far more for each line than a search. */
int draft_spend_on_whole(struct draft *draft, const struct file *file, struct lines lines);
/* Finds the file at exactly this path, where there may be none yet. */
int draft_at(struct draft *draft, const char *path, struct file **file);
/* The same, but prefers a file that exists and that a model may mean by the name. */
int draft_find(struct draft *draft, const char *name, struct file **file);
/* The same, and the file must exist. */
int draft_find_existing(struct draft *draft, const char *name, struct file **file);
/* Whether the rules leave this file as it is.  If so, the edit is noted as left out. */
bool draft_ignores(struct draft *draft, struct file *file);
int draft_delete(struct draft *draft, const char *name);
int draft_rename(struct draft *draft, const char *from, const char *to);
/* Brings every entry up to date, and fails if the files could not all exist together. */
int draft_settle(struct draft *draft);
/* Sets the record's files and originals. */
void draft_store(struct draft *draft, jv *record);

/* file.c */
/* Appends the entry's bytes. */
int entry_bytes(jv entry, struct buf *out);
bool entry_is_executable(jv entry);
/* Whether both are null, or hold the same bytes and would get the same mode from git. */
bool entry_same(jv a, jv b);
bool file_exists(const struct file *file);
/* Fills file->lines, or fails if the file is not text that can be edited. */
int file_read(struct draft *draft, struct file *file);
/* Makes the file exist, with no lines. */
void file_create(struct file *file);
/* Makes this the entry, which may be null, and forgets the lines. */
void file_set_entry(struct file *file, jv entry);
void file_set_bytes(struct file *file, const struct buf *bytes);
void file_set_executable(struct file *file, bool executable);
/* Writes the lines back to the entry. */
void file_flush(struct file *file);
/* Gives a reply's lines the form of the file's: no byte order mark, and no U+FFFD for Latin-1. */
int file_adopt(struct draft *draft, const struct file *file, struct lines lines);
/*
 * Replaces the lines from `at` on, which `old` stands for, with `new`.  Where new repeats old, the
 * file keeps its own bytes.
 */
int file_splice(struct draft *, struct file *, size_t at, struct lines old, struct lines new);

/* gitdiff.c: appends the git diff from the originals to the entries. */
void draft_diff(struct draft *draft, struct buf *out);

/* protect.c */
/* Whether the file is a test or a test's configuration, or would take over the tests if made. */
bool protect_covers(const struct edit_rules *rules, const struct file *file);
/* settings.c: undoes the changes to test settings in a file that holds other things too. */
void protect_settings(const struct edit_rules *rules, struct file *file);
/* checkline.c: whether the check's shell line, or suite path, has this file among its tests. */
bool check_names_as_test(const char *check, const char *path);
