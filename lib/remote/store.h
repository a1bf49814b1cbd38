/*
 * In a cloud, a cached setup is a snapshot.  SBX_CACHE_DIR/snapshot-v1 has two files for each:
 *
 *     KEY         {backend, account, snapshot, command, image, created_at}; its mtime is its last
 * use .KEY.lock   locked while the snapshot is being made or removed
 */
#pragma once
#include "sandbox/backend.h"

/* Returns a descriptor of that directory, for the functions below. */
int store_open(struct error *err);
/* Returns the lock's descriptor, or -1 with errno EAGAIN if another process holds it. */
int store_try_lock(int directory, const char *key, struct error *err);
/* Returns null if there is no such entry. */
jv store_read(int directory, const char *key);
int store_write(int directory, const char *key, jv entry, struct error *err);
void store_touch(int directory, const char *key);
void store_remove(int directory, const char *key);
/* Appends one {sbx_setup} record for each entry. */
int store_list(jv *records, struct error *err);

/* backend.c: has the helper delete the snapshot and its entry.  The box's name is the key. */
int store_prune(const struct sbx *setup, struct error *err);
