/*
 * --setup: the files that a command leaves are built once and cached in SBX_CACHE_DIR/setup-v1:
 *
 *     KEY/               info.json, and the guest's frozen directories
 *     KEY.TOKEN.build/   the same while it is built; it is renamed to KEY when it is done
 *     lock               has one byte for each key, which that key's builder locks
 *
 * Whoever uses or builds a directory holds a shared lock on it, and only an unlocked one is
 * removed.
 */
#pragma once
#include "local/local.h"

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
int setup_cache(const char **path, struct error *err);
/* Opens and locks the setup of setup->key.  Returns 1, or 0 if there is none. */
int setup_open(struct setup *setup, struct error *err);
void setup_release(struct setup *setup);
/* Adds one {sbx_setup} record for each cached setup. */
int setup_list(jv *records, struct error *err);
/* Returns 1, or 0 if a sandbox is using the setup. */
int setup_remove(const char *key, struct error *err);
/* Removes what was half made or half removed when the machine stopped. */
void setup_sweep(void);

/* key.c: computes a digest of the command, of what it can see, and of the toolchain. */
void setup_key(const struct sbx_spec *spec, char key[SETUP_KEY_SIZE]);

/* build.c: opens the spec's setup, making it first if need be. */
int setup_obtain(const struct sbx_spec *spec, struct setup *setup, struct error *err);

/* copy.c: returns whether a new sandbox gets a copy of this directory, and not an overlay. */
bool setup_is_copied(const struct setup *, const struct sbx_spec *, const struct guest_directory *);
int setup_copy_in(
    const struct setup *, const struct sbx_spec *, const struct sbx *box, struct error *);

/* settings.c: the user's package-index, proxy and CA settings, as a setup's guest needs them. */
struct settings {
	jv env;         /* K=V strings */
	jv files;       /* maps guest paths to host paths */
	jv directories; /* host directories to mount */
};
void settings_gather(bool host_network, struct settings *settings);
void settings_release(struct settings *settings);
