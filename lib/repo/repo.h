/*
 * A repository on the host.  Its files are those that git tracks, and the untracked ones that git
 * does not ignore, as they stand in the working tree.  Keys are left out.  The directory is not
 * trusted: no link in it is followed, and nothing in it is run.
 */
#pragma once
#include "tree/tree.h"
#include "json/json.h"

#define REPO_FILE_LIMIT (4 << 20) /* for a file that goes into a record */

struct repo_file {
	char *path;
	enum tree_type type; /* A directory here is a submodule that is not checked out. */
	int64_t size;
	bool is_key; /* It is listed only so that the user can be told. */
};

/* Initialise it to { 0 }.  It is listed at the first need. */
struct repo {
	char *root; /* the real path */
	char *top;  /* the top of the working tree that holds it, or else the root */
	int fd;
	struct strvec excluded; /* paths relative to the root, which the repository owns */
	bool listed;
	struct repo_file *files; /* sorted by path */
	size_t count;
};
#define REPO_AUTO __attribute__((cleanup(repo_release)))

/* repo.c */
/* excluded holds paths of the host, and may be NULL. */
int repo_open(struct repo *, const char *directory, const struct strvec *excluded, struct error *);
/*
 * Returns 1 and sets *entry, as an entry of "files"; 0 if nothing is at the path, so that it may be
 * created; or -1 for an ignored or excluded file, a key, a link or a path through one, a directory,
 * or a file that is too large.
 */
int repo_load(struct repo *, const char *path, jv *entry, struct error *err);
/* Replaces *bytes with a listed file's contents, and returns its mode or -1. */
int repo_read(const struct repo *, const char *path, struct buf *bytes, struct error *err);
bool repo_excludes(const struct repo *, const char *path);
/* Fails unless the path is plain, relative, and outside .git. */
int repo_check_path(const char *path, struct error *err);
void repo_release(struct repo *);

/* list.c */
/* Fills in the files, unless that has been done. */
int repo_list(struct repo *, struct error *err);
/* Returns the listed file at this path, or NULL. */
const struct repo_file *repo_find(const struct repo *, const char *path);
void repo_forget_files(struct repo *);

/* source.c: feeds the files of a listed repository to a sink. */
struct repo_source {
	struct tree_source source;
	const struct repo *repo;
	jv left_out;       /* a borrowed object whose keys are paths */
	size_t first, end; /* the range of the files to feed, at first all of them */
	long long size, count;
	struct strvec keys; /* the paths that were skipped as keys */
};
struct repo_source repo_source(const struct repo *, jv left_out);
