/*
 * A keeper holds a lock on its cgroup's directory, so a sweep can tell which cgroups are abandoned.
 * A lock on the parent covers the moment between making the directory and locking it.
 */
#include "local/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"

#define PREFIX "sbx-"
#define DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

bool
cgroup_is_unified(void)
{
	struct statfs info;

	return statfs(CGROUP_MOUNT, &info) == 0 && info.f_type == CGROUP2_SUPER_MAGIC;
}

char *
cgroup_own_path(void)
{
	BUF_AUTO struct buf own = { 0 };

	buf_add_string(&own, "\n");
	if (read_file(AT_FDCWD, "/proc/self/cgroup", CHUNK, &own) < 0)
		return NULL;

	const char *v1 = strstr(own.data, ":memory:"), *v2 = strstr(own.data, "\n0::");
	const char *place = v1 ? v1 + 8 : v2 ? v2 + 4 : NULL;

	if (!place)
		return NULL;
	return xformat(
	    CGROUP_MOUNT "%s%.*s", v1 ? "/memory" : "", (int)strcspn(place, "\n"), place);
}

static bool
is_declined(const char *chosen)
{
	return chosen && strcmp(chosen, "none") == 0;
}

static int
open_parent(const char *chosen)
{
	if (chosen)
		return is_declined(chosen) ? -1 : open(chosen, DIRECTORY);

	AUTO_FREE char *path = cgroup_own_path();
	FD_AUTO int own = path ? open(path, DIRECTORY) : -1;

	/* Under v2 only the root, which lacks this file, can hold both us and limited children. */
	return own < 0 || faccessat(own, "cgroup.type", F_OK, 0) == 0 ? -1 : fd_take(&own);
}

static int
set_limit(struct cgroup *cgroup, long long memory)
{
	AUTO_FREE char *bytes = xformat("%lld", memory);
	int directory = cgroup->directory;
	bool v2 = write_file(directory, "memory.max", 0, bytes) == 0;

	if (!v2 && write_file(directory, "memory.limit_in_bytes", 0, bytes) < 0)
		return -1;
	/* The swap files are absent where the kernel does not account for swap. */
	if (write_file(directory, v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes", 0,
	        v2 ? "0" : bytes) < 0 &&
	    errno != ENOENT)
		return -1;
	/*
	 * Joining through "tasks" avoids a machine-wide lock.  It moves one thread, which suffices.
	 */
	cgroup->join = openat(directory, v2 ? "cgroup.procs" : "tasks", O_WRONLY | O_CLOEXEC);
	cgroup->events =
	    openat(directory, v2 ? "memory.events" : "memory.oom_control", O_RDONLY | O_CLOEXEC);
	return cgroup->join < 0 || cgroup->events < 0 ? -1 : 0;
}

/* Any user can lock the parent, so the wait is limited to a budget. */
static int
lock_parent(int parent, int kind, int *budget_ms)
{
	for (; flock(parent, kind | LOCK_NB) < 0; --*budget_ms, usleep(1000))
		if (*budget_ms == 0)
			return -1;
	return 0;
}

static int
make_locked(struct cgroup *cgroup)
{
	char token[TOKEN_SIZE];

	random_token(token);
	snprintf(cgroup->name, sizeof cgroup->name, PREFIX "%s", token);
	lock_parent(cgroup->parent, LOCK_SH, &(int){ 100 });
	if (mkdirat(cgroup->parent, cgroup->name, 0700) == 0)
		cgroup->directory = openat(cgroup->parent, cgroup->name, DIRECTORY);

	int status = cgroup->directory < 0 ? -1 : flock(cgroup->directory, LOCK_SH), saved = errno;

	flock(cgroup->parent, LOCK_UN);
	errno = saved;
	return status;
}

/* Under cgroup v2, moving a process also needs rights in the common ancestor of both cgroups. */
static int
try_joining(const struct cgroup *cgroup)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		_exit(write(cgroup->join, "0", 1) < 0 ? errno : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return -1;
	errno = WEXITSTATUS(status);
	return errno ? -1 : 0;
}

/*
 * The kernel frees some things late, such as shared memory, and what it has not yet freed would
 * count against the next guest.
 */
static bool
is_as_new(const struct cgroup *cgroup, long long memory)
{
	/* Under v1, swap counts too where the kernel accounts for it. */
	static const char *const files[] = { "memory.current", "memory.memsw.usage_in_bytes",
		"memory.usage_in_bytes" };
	BUF_AUTO struct buf used = { 0 };

	for (size_t i = 0; cgroup->directory >= 0 && cgroup->limit == memory && i < COUNT(files);
	     i++)
		if (read_file(cgroup->directory, files[i], CHUNK, &used) == 0)
			return strtoll(buf_string(&used), NULL, 10) < memory / 256;
	return false;
}

int
cgroup_obtain(const char *chosen, long long memory, struct cgroup *cgroup, struct error *err)
{
	int status = 0;

	if (is_as_new(cgroup, memory))
		return 0;
	cgroup_remove(cgroup);
	cgroup->limit = memory;
	if ((cgroup->parent = open_parent(chosen)) >= 0 && make_locked(cgroup) == 0 &&
	    set_limit(cgroup, memory) == 0 && (!chosen || try_joining(cgroup) == 0))
		return 0;
	if (chosen && !is_declined(chosen))
		status = fail(err, "isolation_unavailable",
		    "cannot make a memory cgroup beneath SBX_CGROUP='%s': %m; it must be yours, with "
		    "memory in its cgroup.subtree_control, in the delegated tree that you run in",
		    chosen);
	cgroup_remove(cgroup);
	return status;
}

int
cgroup_visit(const struct cgroup *cgroup)
{
	AUTO_FREE char *own = cgroup_own_path(),
	               *path = own ? xformat("%s/cgroup.procs", own) : NULL;
	FD_AUTO int home = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;

	return home < 0 || write(cgroup->join, "0", 1) < 0 ? -1 : fd_take(&home);
}

int
cgroup_return(int home, pid_t child)
{
	return write(home, "0", 1) < 0 || (child > 0 && dprintf(home, "%d", child) < 0) ? -1 : 0;
}

void
cgroup_remove(struct cgroup *cgroup)
{
	fd_close(&cgroup->join);
	fd_close(&cgroup->events);
	if (cgroup->directory >= 0)
		unlinkat(cgroup->parent, cgroup->name, AT_REMOVEDIR);
	fd_close(&cgroup->directory);
	fd_close(&cgroup->parent);
}

static int
is_ours(const struct dirent *entry)
{
	return strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0 &&
	    strlen(entry->d_name) == strlen(PREFIX) + TOKEN_SIZE - 1;
}

static void
remove_if_abandoned(int parent, const char *name)
{
	FD_AUTO int directory = openat(parent, name, DIRECTORY);

	if (directory < 0 || flock(directory, LOCK_EX | LOCK_NB) < 0)
		return;
	/* Its last processes may still be dying. */
	for (int tries = 0; tries < 200; tries++, usleep(1000))
		if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != EBUSY)
			return;
}

void
cgroup_sweep(const char *chosen)
{
	static _Thread_local int budget_ms = 100; /* All sweeps share this budget. */
	FD_AUTO int parent = open_parent(chosen);
	AUTO_FREE struct dirent **found = NULL;

	if (parent < 0 || lock_parent(parent, LOCK_EX, &budget_ms) < 0)
		return;

	int count = scandirat(parent, ".", &found, is_ours, NULL);

	/* Each of these was locked by its keeper before we got the parent's lock. */
	flock(parent, LOCK_UN);
	for (int i = 0; i < count; i++) {
		remove_if_abandoned(parent, found[i]->d_name);
		free(found[i]);
	}
}
