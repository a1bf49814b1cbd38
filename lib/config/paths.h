/* Finds our installed files, state, cache and settings.  The caller frees every returned path. */
#pragma once
#include "json/json.h"

/* Returns the path of an installed file, such as "libexec/sbx/sbx-init", from our own path. */
char *path_installed(const char *relative);
/* These open a private directory below SBX_STATE_DIR or SBX_CACHE_DIR, and create it if needed. */
int open_state_directory(const char *name, struct error *err);
int open_cache_directory(const char *name, char **path, struct error *err);

/* Appends a directory's names to an array, sorted and without hidden ones.  Sets errno. */
int directory_names(int directory, jv *names);

bool share_is_overridden(const char *name);
/* Reads a file of share/, or the user's own version of it from SBX_CONFIG_DIR. */
int share_text(const char *name, struct buf *text, struct error *err);
int share_json(const char *name, jv *value, struct error *err);
/* Reads a file of share/ that is part of the program, so that the user cannot override it. */
int share_shipped_text(const char *name, struct buf *text, struct error *err);
/* Returns the directory that holds this file of share/languages/, or the user's version of it. */
char *share_language_directory(const char *name);
/* Reads a JSON table of share/ and the user's own.  *theirs is left alone if there is none. */
int share_layers(const char *name, jv *ours, jv *theirs, struct error *err);
/* Reads a JSON table of share/, with the user's entries merged over ours. */
int share_table(const char *name, jv *table, struct error *err);
