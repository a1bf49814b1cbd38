#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "sandbox/client.h"

pid_t
spawn_helper(const char *const *argv, const int *fds, int count, bool trusted, struct error *err)
{
	AUTO_FREE char *relative = xformat("libexec/sbx/%s", argv[0]),
	               *program = path_installed(relative);
	char *nothing[] = { NULL };
	int spare[EXEC_REQUEST_FDS];
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t helper;

	posix_spawn_file_actions_init(&files);
	for (int i = 0; i < count; i++) {
		spare[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, 3 + count);
		posix_spawn_file_actions_adddup2(&files, spare[i], 3 + i);
	}
	posix_spawn_file_actions_addclosefrom_np(&files, 3 + count);
	for (int fd = 0; fd <= (trusted ? STDOUT_FILENO : STDERR_FILENO); fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(
	    &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawn(
	    &helper, program, &files, &attributes, (char **)argv, trusted ? environ : nothing);
	if (errno)
		helper = error_cannot_start(err, program);
	for (int i = 0; i < count; i++)
		fd_close(&spare[i]);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return helper;
}
