/* The guest's identity and directories, which both the tools and the keeper need. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

#include "sandbox/backend.h"

#define GUEST_ID 1000
#define GUEST_HOME "/home/user"
#define GUEST_OURS "/run/sbx"
#define MAX_MOUNTS 64

/* The host uid of guests that root starts.  Debian reserves this id and assigns it to no one. */
#define ROOTS_GUEST_ID 65533
bool runs_as_host_root(void);

/* The only directories in which the guest can write. */
struct guest_directory {
	const char *path, *name;
	mode_t mode;
	bool on_disk; /* While a setup is built, it is on disk and not in memory. */
	bool frozen;  /* It is kept as part of the setup. */
};
extern const struct guest_directory guest_directories[5];
