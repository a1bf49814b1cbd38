/*
 * --setup: the files that a command leaves are built once.  A setup is an entry of local/cache.h
 * that holds the guest's frozen directories.
 */
#pragma once
#include "local/cache.h"
#include "local/local.h"
#include "local/setup/settings.h"
#include "repo/setup-files.h"

#define SETUP_KEY_SIZE 33

/* A setup in use.  Start from NO_SETUP. */
struct setup {
	char key[SETUP_KEY_SIZE];
	char *path;
	int directory;
};
#define NO_SETUP                                                                                   \
	{                                                                                          \
		.directory = -1                                                                    \
	}
#define SETUP_AUTO __attribute__((cleanup(setup_release)))

/* cache.c */
/* Opens and locks the setup of setup->key.  Returns 1, or 0 if there is none. */
int setup_open(struct setup *setup, struct error *err);
void setup_release(struct setup *setup);
bool setup_has(const struct setup *setup, const char *name);
bool setup_has_root(const struct setup *setup);
/* Adds one {sbx_setup} record for each cached setup. */
int setup_list(jv *records, struct error *err);

/* key.c: computes a digest of the command, of what it can see and reach, and of the toolchain. */
void setup_key(const struct sbx_spec *, const struct setup_files *, char key[SETUP_KEY_SIZE]);

/* build.c: opens the spec's setup, making it first if need be. */
int setup_obtain(const struct sbx_spec *spec, struct setup *setup, struct error *err);

/* copy.c: returns whether a new sandbox gets a copy of this directory, and not an overlay. */
bool setup_is_copied(const struct setup *, const struct sbx_spec *, const struct guest_directory *);
int setup_copy_in(
    const struct setup *, const struct sbx_spec *, const struct sbx *box, struct error *);
