#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "local/cgroup.h"
#include "local/local.h"

#define SWEEP_BATCH 16

int
state_directory(struct error *err)
{
	static _Thread_local int directory = -1; /* Threads must not share its lock. */
	struct utsname machine;

	if (directory < 0 && uname(&machine) == 0) {
		/* Each machine has its own directory, since another's sockets would look dead. */
		AUTO_FREE char *name = xformat("local/%s", machine.nodename);

		directory = open_state_directory(name, err);
	}
	return directory;
}

/* The path goes through /proc, because a socket address holds only 108 bytes. */
static int
open_socket(int directory, const char *name, bool listen)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	FD_AUTO int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const int on = 1;

	snprintf(
	    address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%.80s", directory, name);
	if (listen ? setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) < 0 ||
	            bind(fd, (struct sockaddr *)&address, sizeof address) < 0
	           : set_io_timeout(fd) < 0 ||
	            connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
		return -1;
	return fd_take(&fd);
}

/* Connecting to a datagram socket does not wake its keeper. */
static bool
is_abandoned(int directory, const char *name)
{
	FD_AUTO int fd = open_socket(directory, name, false);

	return fd < 0 && errno == ECONNREFUSED;
}

/* The lock keeps a new sandbox from taking the name between the test and the unlink. */
static void
remove_if_abandoned(int directory, const char *name)
{
	if (!is_abandoned(directory, name))
		return;
	flock(directory, LOCK_EX);
	if (is_abandoned(directory, name))
		unlinkat(directory, name, 0);
	flock(directory, LOCK_UN);
	cgroup_sweep(env_value("SBX_CGROUP"));
}

/* This takes the lock too, because bind() creates the file just before it accepts connections. */
static int
bind_name(int directory, const char *name)
{
	flock(directory, LOCK_SH);

	int fd = open_socket(directory, name, true), saved = errno;

	flock(directory, LOCK_UN);
	errno = saved;
	return fd;
}

int
state_bind(const char *name, struct error *err)
{
	int directory = state_directory(err), fd;

	if (directory < 0)
		return -1;
	if ((fd = bind_name(directory, name)) < 0 && errno == EADDRINUSE) {
		remove_if_abandoned(directory, name);
		fd = bind_name(directory, name);
	}
	if (fd < 0 && errno == EADDRINUSE)
		return fail(err, "sandbox_exists",
		    "a sandbox named '%s' is running; use it, or end it with 'sbx-delete -s %s'",
		    name, name);
	return fd < 0 ? fail_errno(err, "cannot register the sandbox in SBX_STATE_DIR") : fd;
}

int
state_connect(const struct sbx *box, struct error *err)
{
	const char *name = box->name;
	int directory = state_directory(err), fd;

	if (directory < 0)
		return -1;
	if ((fd = open_socket(directory, name, false)) >= 0)
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return fail(err, "io_error", "cannot reach the sandbox 'local:%s': %m", name);
	remove_if_abandoned(directory, name);
	return fail(err, "sandbox_not_found",
	    "there is no sandbox 'local:%s'; it expired or was deleted, so make one with sbx-create",
	    name);
}

void
state_sweep(void)
{
	struct error ignored;
	int directory = state_directory(&ignored), live = 0;
	int own = directory < 0 ? -1 : openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = own < 0 ? NULL : fdopendir(own);
	/* Most sweeps stop early, so that creating does not slow down with many sandboxes. */
	bool thorough = now_ms() % 64 == 0;

	if (!listing) {
		fd_close(&own);
		return;
	}
	for (const struct dirent *entry;
	     (thorough || live < SWEEP_BATCH) && (entry = readdir(listing));) {
		if (*entry->d_name != '.' && is_abandoned(directory, entry->d_name))
			remove_if_abandoned(directory, entry->d_name);
		else
			live++;
	}
	closedir(listing);
	/* A keeper that was killed while idle leaves a cgroup but no socket. */
	if (thorough)
		cgroup_sweep(env_value("SBX_CGROUP"));
}
