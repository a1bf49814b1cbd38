/* Asks git which files a directory has, without letting the repository's settings run anything. */
#pragma once
#include "base/buf.h"

/* Returns the top of the working tree that holds this real path, or NULL.  The caller frees it. */
char *git_find_top(const char *directory);
bool git_is_top(const char *directory);

struct git {
	const char *directory;
	const char *top;       /* NULL for a plain directory */
	const char *untrusted; /* as in struct program */
};
/* Appends the output of `git ls-files -z -t --stage`, for tracked and untracked files. */
int git_list(const struct git *git, struct buf *listing, struct error *err);
bool git_ignores_directory(const struct git *git);
