/* How paths are named on the other side of a copy.  The caller frees each result. */
#pragma once

/* The name that a copy of path gets, as with cp -r: "." if it is only the contents. */
char *sbx_copy_name(const char *path);
char *sbx_join(const char *directory, const char *path);
/* The path without repeated slashes, "." parts or a final slash, so that two spellings compare. */
char *sbx_plain_path(const char *path);
