/*
 * The user's package settings, as a setup's guest needs them.  Most files go to its /tmp, which is
 * not kept.
 */
#pragma once
#include "json/json.h"

#define SETTINGS_COPIES "/tmp/.sbx-settings"

struct settings {
	jv env;             /* K=V strings */
	jv files;           /* maps guest paths to host paths */
	jv texts;           /* maps guest paths to their contents */
	jv directories;     /* host directories to mount */
	struct buf sources; /* fields that say where packages come from, without passwords */
	bool has_image;
};

/* settings.c */
void settings_gather(bool host_network, bool has_image, struct settings *settings);
void settings_release(struct settings *settings);
/* These do nothing if the value is NULL. */
void settings_set(struct settings *, const char *name, const char *value);
/* The value may be a path of the host, which the guest then gets too. */
void settings_set_path(struct settings *, const char *name, const char *value);

/* indexes.c: adds where each package manager downloads from. */
void indexes_gather(struct settings *settings);
