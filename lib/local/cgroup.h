/*
 * A memory cgroup for a sandbox's commands.  The init stays outside it, safe from the OOM killer.
 */
#pragma once
#include "base/error.h"

/* Each descriptor is -1 while there is no cgroup. */
struct cgroup {
	int parent, directory;
	int join;   /* A process joins by writing "0" here. */
	int events; /* This file has an "oom_kill N" line. */
	char name[32];
	long long limit;
};
#define NO_CGROUP                                                                                  \
	{                                                                                          \
		-1, -1, -1, -1, "", 0                                                              \
	}

/*
 * Makes a cgroup beneath `chosen`.  If that is NULL, makes one beneath our own where the machine
 * allows it, and otherwise succeeds without one.  If *cgroup is nearly empty and has the same
 * limit, it is reused.
 */
int cgroup_obtain(const char *chosen, long long memory, struct cgroup *cgroup, struct error *err);
void cgroup_remove(struct cgroup *cgroup);
/* Removes the cgroups whose keeper has died. */
void cgroup_sweep(const char *chosen);
