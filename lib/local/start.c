/* Starts a keeper, and waits for its sandbox. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "local/local.h"
#include "os.h"
#include "paths.h"

/* The sandbox that ends with this process.  A tool holds one at a time. */
static struct {
	char name[SBX_NAME_LIMIT + 1];
	int socket;
	bool empty; /* of processes, after our last command */
} leash = { "", -1 };

void
local_note_empty(const char *name, bool empty)
{
	leash.empty = empty && strcmp(name, leash.name) == 0;
}

bool
local_is_empty(const char *name)
{
	return leash.empty && strcmp(name, leash.name) == 0;
}

void
local_release(const char *name)
{
	if (strcmp(name, leash.name) == 0)
		fd_close(&leash.socket);
}

/* The keeper gets these descriptors and nothing else of ours: no variable, terminal or signal mask.
 */
static int
spawn_keeper(const int fds[KEEPER_FDS_END - KEEPER_CREATOR], struct error *err)
{
	AUTO_FREE char *program = path_installed("libexec/sbx/sbx-keeper");
	char *argv[] = { "sbx-keeper", NULL }, *envp[] = { NULL };
	int spare[KEEPER_FDS_END];
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t keeper;

	posix_spawn_file_actions_init(&files);
	for (int fd = KEEPER_CREATOR; fd < KEEPER_FDS_END; fd++) {
		spare[fd] = fcntl(fds[fd - KEEPER_CREATOR], F_DUPFD_CLOEXEC, KEEPER_FDS_END);
		posix_spawn_file_actions_adddup2(&files, spare[fd], fd);
	}
	posix_spawn_file_actions_addclosefrom_np(&files, KEEPER_FDS_END);
	for (int fd = 0; fd < KEEPER_CREATOR; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(
	    &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawn(&keeper, program, &files, &attributes, argv, envp);

	int status = errno ? fail(err, "io_error", "cannot start '%s': %m", program) : 0;

	for (int fd = KEEPER_CREATOR; fd < KEEPER_FDS_END; fd++)
		fd_close(&spare[fd]);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return status;
}

/* Gives the socket on which the keeper will report. */
static int
start_keeper(const char *name, const struct buf *fields, struct error *err)
{
	int pair[2];

	if (patient_pair(SOCK_SEQPACKET, pair, err) < 0)
		return -1;

	FD_AUTO int ours = pair[0], theirs = pair[1], memfd = fields_to_memfd(fields);

	if (memfd < 0)
		return fail_errno(err, "cannot describe the sandbox");

	FD_AUTO int listener = state_bind(name, err);

	if (listener < 0)
		return -1;
	if (spawn_keeper((int[]){ theirs, memfd, listener, state_folder(err) }, err) == 0)
		return fd_take(&ours);
	unlinkat(state_folder(err), name, 0);
	return -1;
}

int
local_start(const char *name, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, jv *handle, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };

	if (local_fields(name, spec, setup, build_limit, &fields, err) < 0)
		return -1;

	FD_AUTO int keeper = start_keeper(name, &fields, err);

	if (keeper < 0)
		return -1;
	/* There is time for chores while the keeper builds.  Our only children are earlier keepers.
	 */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	state_sweep();
	if (await_handle(keeper, name, handle, err) < 0)
		return -1;
	if (spec->ends_with_us) {
		snprintf(leash.name, sizeof leash.name, "%s", name);
		leash.socket = fd_take(&keeper);
		leash.empty = false;
	}
	return 0;
}
