/*
 * The local backend: who starts whom, and what they hand each other.
 *
 *     tool --spawns--> sbx-keeper --clones--> sbx-init --forks--> commands and file workers
 *                      on the host            pid 1 in the namespaces
 *                          |--spawns--> sbx-proxy, under --allow
 *                          `--forks---> sbx-anchor, under systemd: see keeper/scope.c
 *
 * The keeper starts with no environment and builds the jail: the sandbox's namespaces and mounts.
 * It then holds the sandbox's datagram socket and enforces its lifetime, out of any guest's reach.
 * It answers the requests of wire/wire.h that concern the sandbox as a whole, and passes the others
 * to the init with their descriptors.
 *
 * A batch reuses keepers, to save starting one for each record.  When its sandbox has ended, a
 * keeper sends its creator an offer, which carries a new socket.  The creator answers on that
 * socket with the next sandbox's fields and datagram socket.  The keeper builds every jail anew,
 * and reuses only its emptied cgroup.
 */
#pragma once
#include "local/guest.h"
#include "wire/wire.h"

/* Every release can do these things, so they also describe a sandbox that reports no features. */
#define BASE_FEATURES "exec", "files", "extend"
/* What a sandbox of this release reports.  sbx-wire(7) says when to add a name. */
#define FEATURES BASE_FEATURES, "reply_fields", "usage", "limits", "watch", "warm", "stream"

/* The bits in the detail of the keeper's WIRE_STATE.  They are part of the wire. */
enum wire_guard {
	GUARD_CGROUP = 1,
	GUARD_LANDLOCK = 2,
	GUARD_LANDLOCK_SCOPES = 4,
	GUARD_OWN_UID = 8
};

/* The descriptors that the keeper and the init start with. */
enum {
	KEEPER_CREATOR = 3,
	KEEPER_FIELDS,
	KEEPER_SOCKET,
	KEEPER_STATE_DIRECTORY,
	KEEPER_IDLE, /* only with the field "reuse" */
	KEEPER_FDS_END
};
enum { INIT_KEEPER = 3, INIT_FIELDS, INIT_CGROUP_JOIN, INIT_CGROUP_EVENTS, INIT_FDS_END };
