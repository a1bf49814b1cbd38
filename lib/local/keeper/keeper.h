/*
 * The parts of sbx-keeper.  They read these fields, which the creating tool sends:
 *
 *     name note ttl cgroup             the keeper itself
 *     reads_fields                     set if the creator can read a reply that has fields
 *     reuse                            set if the keeper should offer to keep another sandbox
 *     net proxy allow proxy_env        the network: "net" is set if it is the host's
 *     crowded                          set if the creator makes others at the same time
 *     init disk image mount source     the file system: "source" is each mount's path on the host
 *     image_entry                      the image's directory in the cache
 *     own_root changed_root            set if the setup is writing, or has written, the image
 *     program                          NAME=PATH: a link to put on the PATH
 *     layer build                      a setup: "build" is its size limit while it is built
 *     workspace home                   set if it has the image's files, or will get the setup's
 *     own_cgroup                       set by the keeper if the jail starts in its cgroup
 *     memory procs env workdir         the init, which also gets net and proxy_port
 */
#pragma once
#include "local/cgroup.h"
#include "local/processes.h"

/* loop.c: keeps the sandbox that KEEPER_FIELDS describes, and any that its creator sends later. */
int keeper_run(struct error *err);

/* diagnose.c: fails as isolation_unavailable, with errno's text, the likely cause and its fix. */
int cannot_isolate(struct error *err, const char *step);

/* jail.c */
struct jail {
	pid_t init;
	int pidfd;
	int channel;  /* to the init */
	int listener; /* the proxy's socket on the jail's loopback, if there is one */
	int guards;
};
/* Clones the process that will become the init.  It builds the jail while the keeper continues. */
int jail_start(const struct buf *fields, struct jail *jail, struct error *err);
/* Hands over the cgroup and waits until the jail is built. */
int jail_await(struct jail *jail, const struct cgroup *cgroup, struct error *err);
/* Returns once no process of the sandbox is left. */
void jail_end(struct jail *jail);

/* limits.c: starts the jail, and obtains a cgroup for its commands if there can be one. */
int limits_start_jail(
    struct buf *fields, struct jail *jail, struct cgroup *cgroup, struct error *err);

/* scope.c: returns the cgroup that systemd has delegated to this keeper, or NULL.  It asks once. */
const char *scope_obtain(void);

/* network.c */
/*
 * Runs in the jail.  Making a network is as slow as all the mounts, so a thread does it meanwhile.
 */
int network_prepare(const struct buf *fields, struct error *err);
/* Joins that network.  Sets *listener if the fields ask for a proxy. */
int network_enter(const struct buf *fields, int *listener, struct error *err);
/* These two run in the keeper. */
int proxy_start(const struct buf *fields, int listener, struct error *err);
void proxy_end(void);

/* layer.c: keeps a setup and an image from being pruned, and limits a setup that is being built. */
int layer_hold(const struct buf *fields, struct error *err);
void layer_release(void);
bool layer_is_overgrown(const struct buf *fields);
void layer_discard(const struct buf *fields);

/* rootfs.c */
/*
 * Detached mounts of the host's files.  They are opened while we still have the creator's rights.
 */
struct host_files {
	int init, image, layer;
	int mounts[MAX_MOUNTS];
};
int rootfs_open(const struct buf *fields, struct host_files *host, struct error *err);
/* Builds the guest's file system and makes it the root. */
int rootfs_enter(const struct buf *fields, struct host_files *host, struct error *err);

/* skeleton.c: each works beneath "root" in the current directory, and fails with -1 and errno. */
int skeleton_build(const struct buf *fields);
/* Mounts the host's /usr, and the few other host files that programs need. */
int skeleton_add_system(void);
/* Mounts /dev and /proc, and makes everything that came from the host read-only. */
int skeleton_add_kernel_files(const struct buf *fields);

/* resources.c: works like those, and shows the memory limit in /proc and /sys. */
int resources_show(const struct buf *fields);

/* confine.c: drops every privilege that the guest must not have, and adds to *guards. */
int confine(bool as_root, int *guards, struct error *err);
