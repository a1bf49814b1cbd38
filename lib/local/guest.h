/* What a local guest is and has, as both the tools and the keeper must know it. */
#pragma once
#include <stdbool.h>
#include <sys/types.h>

#include "sandbox/backend.h"

#define GUEST_ID 1000
#define GUEST_HOME "/home/user"
#define GUEST_OURS "/run/sbx"
#define MAX_MOUNTS 64

/* Whom root's guests run as on the host.  Debian reserves this id and gives it to no one. */
#define ROOTS_GUEST_ID 65533
bool runs_as_host_root(void);

/* The only places where it can write. */
struct guest_directory {
	const char *path, *name;
	mode_t mode;
	bool on_disk; /* while a setup is made, and not in memory */
	bool frozen;  /* kept as part of the setup */
};
extern const struct guest_directory guest_directories[5];
