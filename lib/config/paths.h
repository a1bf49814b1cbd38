/* Where our files are.  Every returned path is the caller's to free. */
#pragma once
#include "json/json.h"

/* A file of our own tree, such as "libexec/sbx/sbx-init", found from the running program. */
char *path_installed(const char *relative);
/* Open a private directory beneath SBX_STATE_DIR or SBX_CACHE_DIR, making it if need be. */
int open_state_directory(const char *name, struct error *err);
int open_cache_directory(const char *name, char **path, struct error *err);

/* Adds the names in a directory, in order and but for hidden ones, to an array.  Sets errno. */
int directory_names(int directory, jv *names);

/* Reads a file of share/, or the user's own version of it from SBX_CONFIG_DIR. */
int share_text(const char *name, struct buf *text, struct error *err);
int share_json(const char *name, jv *value, struct error *err);
/* Reads a file of share/ that is part of the program, so that the user cannot override it. */
int share_shipped_text(const char *name, struct buf *text, struct error *err);
/* Reads a JSON table of share/, with the user's entries merged over ours. */
int share_table(const char *name, jv *table, struct error *err);
