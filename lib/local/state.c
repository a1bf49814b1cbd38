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
state_folder(struct error *err)
{
	static _Thread_local int folder = -1; /* or threads would share its lock */
	struct utsname machine;

	if (folder < 0 && uname(&machine) == 0) {
		/* In a shared home folder, another machine's sockets would all look dead. */
		AUTO_FREE char *name = xformat("local/%s", machine.nodename);

		folder = open_state_folder(name, err);
	}
	return folder;
}

/* Goes through /proc, since an address holds only 108 bytes. */
static int
open_socket(int folder, const char *name, bool listen)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	FD_AUTO int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const int on = 1;

	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%.80s", folder, name);
	if (listen ? setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) < 0 ||
	            bind(fd, (struct sockaddr *)&address, sizeof address) < 0
	           : be_patient(fd) < 0 ||
	            connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
		return -1;
	return fd_take(&fd);
}

/* Connecting to a datagram socket does not wake its keeper. */
static bool
is_abandoned(int folder, const char *name)
{
	FD_AUTO int fd = open_socket(folder, name, false);

	return fd < 0 && errno == ECONNREFUSED;
}

/* The lock keeps the name from being taken anew between the test and the unlink. */
static void
remove_if_abandoned(int folder, const char *name)
{
	if (!is_abandoned(folder, name))
		return;
	flock(folder, LOCK_EX);
	if (is_abandoned(folder, name))
		unlinkat(folder, name, 0);
	flock(folder, LOCK_UN);
	cgroup_sweep(env_value("SBX_CGROUP"));
}

/* Under the lock too: bind() makes the file a moment before it can be connected to. */
static int
bind_name(int folder, const char *name)
{
	flock(folder, LOCK_SH);

	int fd = open_socket(folder, name, true), saved = errno;

	flock(folder, LOCK_UN);
	errno = saved;
	return fd;
}

int
state_bind(const char *name, struct error *err)
{
	int folder = state_folder(err), fd;

	if (folder < 0)
		return -1;
	if ((fd = bind_name(folder, name)) < 0 && errno == EADDRINUSE) {
		remove_if_abandoned(folder, name);
		fd = bind_name(folder, name);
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
	int folder = state_folder(err), fd;

	if (folder < 0)
		return -1;
	if ((fd = open_socket(folder, name, false)) >= 0)
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED)
		return fail(err, "io_error", "cannot reach the sandbox 'local:%s': %m", name);
	remove_if_abandoned(folder, name);
	return fail(err, "sandbox_not_found",
	    "there is no sandbox 'local:%s'; it expired or was deleted, so make one with sbx-create",
	    name);
}

void
state_sweep(void)
{
	struct error ignored;
	int folder = state_folder(&ignored), live = 0;
	int own = folder < 0 ? -1 : openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = own < 0 ? NULL : fdopendir(own);
	/* So that a create does not slow down with the number of sandboxes. */
	bool thorough = now_ms() % 64 == 0;

	if (!listing) {
		fd_close(&own);
		return;
	}
	for (const struct dirent *entry;
	     (thorough || live < SWEEP_BATCH) && (entry = readdir(listing));) {
		if (*entry->d_name != '.' && is_abandoned(folder, entry->d_name))
			remove_if_abandoned(folder, entry->d_name);
		else
			live++;
	}
	closedir(listing);
	/* A keeper that was killed between two sandboxes left no socket to tell of its cgroup. */
	if (thorough)
		cgroup_sweep(env_value("SBX_CGROUP"));
}
