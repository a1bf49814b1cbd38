/*
 * A memory cgroup for a sandbox's commands.  The init stays outside it, safe from the OOM killer.
 */
#pragma once
#include <sys/types.h>

#include "base/error.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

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

/* Says whether the machine uses only cgroup v2. */
bool cgroup_is_unified(void);
/* Returns the directory of our own memory cgroup, which the caller frees, or NULL. */
char *cgroup_own_path(void);

/*
 * Makes a cgroup beneath `chosen`, or none if that is "none".  If it is NULL, makes one beneath our
 * own where the machine allows it, and otherwise succeeds without one.  If *cgroup is nearly empty
 * and has the same limit, it is reused.
 */
int cgroup_obtain(const char *chosen, long long memory, struct cgroup *cgroup, struct error *err);
/* Moves us into this v2 cgroup.  cgroup_return() takes the result, and brings a child back too. */
int cgroup_visit(const struct cgroup *cgroup);
int cgroup_return(int home, pid_t child);
void cgroup_remove(struct cgroup *cgroup);
/* Removes the cgroups whose keeper has died. */
void cgroup_sweep(const char *chosen);
