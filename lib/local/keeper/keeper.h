/*
 * The parts of sbx-keeper.  They read these of the creator's fields:
 *
 *     name note ttl cgroup             the keeper itself
 *     reads_fields                     set if the creator can read a reply that has fields
 *     reuse                            set if it is to offer itself again afterwards
 *     net proxy allow proxy_env        the network: "net" is set if it is the host's
 *     crowded                          set if the creator makes others at the same time
 *     init disk image mount source     the file system: "source" is each mount's path on the host
 *     layer build                      a setup: "build" is set while it is made, to its size limit
 *     workspace home                   set if that directory of the setup will be copied in
 *     memory procs env                 the init, which gets no others
 */
#pragma once
#include "local/cgroup.h"
#include "local/processes.h"

#define INIT_PATH GUEST_OURS "/init"

/* loop.c: keeps the sandbox that KEEPER_FIELDS describes, and any that its creator sends later. */
int keeper_run(struct error *err);

/* diagnose.c: fails as isolation_unavailable, with errno's text, the likely cause and its fix. */
int cannot_isolate(struct error *err, const char *step);

/* jail.c */
struct jail {
	pid_t init;
	int pidfd;
	int channel;  /* to the init */
	int listener; /* on the jail's loopback, if the fields ask for a proxy */
	int guards;
};
/* Clones the process that will become the init.  It builds the jail while the keeper goes on. */
int jail_start(const struct buf *fields, struct jail *jail, struct error *err);
/* Hands over the cgroup and waits until the jail is built. */
int jail_await(struct jail *jail, const struct cgroup *cgroup, struct error *err);
/* Returns once no process of the sandbox is left. */
void jail_end(struct jail *jail);

/* network.c */
/* In the jail.  Making a network takes as long as all the mounts, so a thread does it meanwhile. */
int network_prepare(const struct buf *fields, struct error *err);
/* Also sets *listener, if the fields ask for a proxy. */
int network_enter(const struct buf *fields, int *listener, struct error *err);
/* In the keeper. */
int proxy_start(const struct buf *fields, int listener, struct error *err);
void proxy_end(void);

/* layer.c: in the keeper.  Holds a setup against pruning, and watches over one that is being made.
 */
int layer_hold(const struct buf *fields, struct error *err);
void layer_release(void);
bool layer_is_overgrown(const struct buf *fields);
void layer_discard(const struct buf *fields);

/* rootfs.c */
/* Detached mounts of what comes from the host, opened while we have the creator's file rights. */
struct host_files {
	int init, image, layer;
	int mounts[MAX_MOUNTS];
};
int rootfs_open(const struct buf *fields, struct host_files *host, struct error *err);
/* Builds the guest's file system and makes it the root. */
int rootfs_enter(const struct buf *fields, struct host_files *host, struct error *err);

/* skeleton.c: each works beneath "root" in the current directory, and gives -1 with errno set. */
int skeleton_build(const struct buf *fields);
/* Shows the host's /usr and the few other things that programs need of it. */
int skeleton_add_system(void);
/* Also makes what came from the host read-only. */
int skeleton_add_kernel_files(void);

/* confine.c: gives up every right that the guest must not have, and adds to *guards. */
int confine(int *guards, struct error *err);
