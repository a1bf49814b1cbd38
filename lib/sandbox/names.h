/* The names of sandboxes, labels and paths.  The caller frees each string that is returned. */
#pragma once
#include "json/json.h"

/* Returns whether this is a valid name or id for a sandbox, which is safe in a path or a URL. */
bool sbx_is_name(const char *name);
/* Returns an object made from K=V pairs. */
jv sbx_labels(const struct strvec *pairs);
/* Returns the workdir of the record's sandbox, which is borrowed. */
const char *sbx_workdir(jv record);
int sbx_check_path(const char *path, struct error *err);

/* Returns the name that cp -r would give a copy of path, or "." if only its contents are copied. */
char *sbx_copy_name(const char *path);
char *sbx_join(const char *directory, const char *path);
/* Removes repeated slashes, "." parts and a final slash, so that two paths can be compared. */
char *sbx_plain_path(const char *path);
/* Returns where a host path lies in a host directory, or NULL if it does not, or if that is NULL.
 */
char *sbx_place_in(const char *directory, const char *path);
/*
 * Points at the rest of a plain path that lies in this directory, or at "" if it is the directory.
 * Returns NULL otherwise.  It allocates nothing.
 */
const char *sbx_path_beneath(const char *path, const char *directory);
