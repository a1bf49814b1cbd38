/* A memory cgroup for a sandbox's commands.  The init stays outside, beyond the OOM killer. */
#pragma once
#include "base/error.h"

/* Each descriptor is -1 while there is no cgroup. */
struct cgroup {
	int parent, directory;
	int join;   /* a process enters by writing "0" here */
	int events; /* has an "oom_kill N" line */
	char name[32];
	long long limit;
};
#define NO_CGROUP                                                                                  \
	{                                                                                          \
		-1, -1, -1, -1, "", 0                                                              \
	}

/*
 * Makes one beneath `chosen`, or with NULL beneath our own if the machine allows that.  Only a
 * chosen parent that does not work is an error.  One that we have already stays, if it is as new.
 */
int cgroup_obtain(const char *chosen, long long memory, struct cgroup *cgroup, struct error *err);
void cgroup_remove(struct cgroup *cgroup);
/* Removes the cgroups whose keeper has died. */
void cgroup_sweep(const char *chosen);
