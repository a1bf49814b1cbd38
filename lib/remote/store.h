/*
 * A cloud's setup is a snapshot at that service.  SBX_CACHE_DIR/snapshot-v1 remembers which:
 *
 *     KEY         {backend, account, snapshot, command, image, created_at}; dated by its last use
 *     .KEY.lock   held by whoever makes or removes it
 */
#pragma once
#include "sandbox/backend.h"

/* Returns a descriptor of that directory, for the functions below. */
int store_open(struct error *err);
/* Gives the lock's descriptor, or -1 with errno EAGAIN if it is held. */
int store_try_lock(int directory, const char *key, struct error *err);
/* Null if there is none. */
jv store_read(int directory, const char *key);
int store_write(int directory, const char *key, jv entry, struct error *err);
void store_touch(int directory, const char *key);
void store_remove(int directory, const char *key);
/* Adds one {sbx_setup} record for each. */
int store_list(jv *records, struct error *err);

/* backend.c: deletes the snapshot too.  The name is the key. */
int store_prune(const struct sbx *setup, struct error *err);
