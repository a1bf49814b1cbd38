/*
 * The parts of sbx-keeper.  Each reads the creator's fields:
 *
 *     name note ttl leash init            the keeper
 *     memory procs env                    the init
 *     disk net mount image layer build    the file system
 *     cgroup proxy allow proxy_env        helpers on the host
 */
#pragma once
#include "local/cgroup.h"
#include "local/wire.h"

/* Whom root's guests run as on the host.  Debian reserves this id and gives it to no one. */
#define ROOTS_GUEST_ID 65533
#define INIT_PATH "/opt/sbx/init"

/* Fails as isolation_unavailable, with errno's text, the likely cause and its fix. */
int cannot_isolate(struct error *err, const char *step);

struct jail {
	pid_t init;
	int pidfd;
	int channel;      /* to the init */
	int proxy_socket; /* listens inside the jail, if the fields ask for a proxy */
	int guards;
};

/* Clones the process that will become the init.  It builds the jail while the keeper goes on. */
int jail_start(const struct buf *fields, struct jail *jail, struct error *err);
/* Hands over the cgroup and waits until the init serves. */
int jail_await(struct jail *jail, const struct cgroup *cgroup, struct error *err);
/* Returns once no process of the sandbox is left. */
void jail_end(struct jail *jail);

/* What the jail takes from the host, opened while we still have the creator's file rights. */
struct host_files {
	int init, image, layer;
	int *mounts;
};
int rootfs_open(const struct buf *fields, struct host_files *files, struct error *err);
/* Builds the guest's file system and makes it the root. */
int rootfs_enter(const struct buf *fields, const struct host_files *files, struct error *err);

/* Gives up every right that the guest must not have, and adds to *guards. */
int confine(int *guards, struct error *err);
