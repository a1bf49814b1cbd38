/* The paths that an edit may name. */
#pragma once
#include "base/buf.h"

#define PATH_LIMIT 1024

/* Sets *plain to the path from the repository's root, or fails with edit_failed. */
int path_make_plain(const char *given, struct buf *plain, struct error *err);
const char *path_base(const char *path);
/* Whether the path fits any of the patterns, which spaces divide.  A * matches a slash too. */
bool path_fits(const char *path, const char *patterns);
/* Whether it is a file of prose, in which fences and rows of = are ordinary. */
bool path_is_prose(const char *path);
