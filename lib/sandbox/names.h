/* The names of sandboxes, labels and paths.  The caller frees each string that is returned. */
#pragma once
#include "json/json.h"

/* Whether it can be a sandbox's name or id, and so also part of a path or a URL. */
bool sbx_is_name(const char *name);
/* Returns an object made from K=V pairs. */
jv sbx_labels(const struct strvec *pairs);
int sbx_check_path(const char *path, struct error *err);

/* The name that a copy of path gets, as with cp -r: "." if it is only the contents. */
char *sbx_copy_name(const char *path);
char *sbx_join(const char *directory, const char *path);
/* The path without repeated slashes, "." parts or a final slash, so that two spellings compare. */
char *sbx_plain_path(const char *path);
