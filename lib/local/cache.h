/*
 * Directories that are made once and then shared.  Each kind has a folder of SBX_CACHE_DIR:
 *
 *     KEY/               an entry: info.json, and its files
 *     KEY.TOKEN.build/   the same while it is made or removed
 *     lock               has one byte for each key, which that key's maker locks
 *
 * Whoever uses or makes an entry holds a shared lock on it, and only an unlocked one is removed.
 */
#pragma once
#include "json/json.h"

enum cache_kind { CACHE_SETUPS, CACHE_IMAGES, CACHE_KINDS };

/* Returns a borrowed descriptor of the folder, and creates it if need be.  path may be NULL. */
int cache_folder(enum cache_kind kind, const char **path, struct error *err);
/* Opens and locks an entry.  Returns 1, or 0 if there is none.  The caller frees the path. */
int cache_open(enum cache_kind, const char *key, char **path, int *directory, struct error *err);

struct cache_maker {
	int (*open)(void *context, struct error *err); /* returns as cache_open() does */
	int (*make)(void *context, struct error *err); /* makes the entry and opens it */
	void *context;
};
/*
 * Opens an entry, or makes it while all other threads and processes with this key wait.  After one
 * failure, this process makes no more with that key.
 */
int cache_obtain(enum cache_kind, const char *key, const struct cache_maker *, struct error *err);
/* Returns the locked descriptor of an empty directory.  Commit it, or remove *path. */
int cache_begin(enum cache_kind kind, const char *key, char **path, struct error *err);
/* Turns that directory into the entry of this key.  errno is ENOTEMPTY if there is one already. */
int cache_commit(
    enum cache_kind, const char *key, const char *path, int directory, jv info, struct error *err);

/* Appends each entry's info, with its "key", "used_at" and "in_use". */
int cache_list(enum cache_kind kind, jv *entries, struct error *err);
/* Returns 1, or 0 if the entry is in use. */
int cache_remove(enum cache_kind kind, const char *key, struct error *err);
/* Removes what was half made or half removed when the machine stopped. */
void cache_sweep(enum cache_kind kind);
