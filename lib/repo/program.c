#include "repo/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "sandbox/names.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

static bool
is_trusted(const char *path, const char *untrusted)
{
	AUTO_FREE char *real = *path == '/' ? realpath(path, NULL) : NULL;

	return real && !sbx_path_beneath(real, untrusted) && !sbx_path_beneath(path, untrusted);
}

/* PATH may lead into the repository, by a relative entry or by an active virtual environment. */
static char *
find_program(const struct program *program)
{
	AUTO_FREE char *path = xformat("%s", env_value("PATH") ? getenv("PATH") : SYSTEM_PATH);

	for (char *rest = path, *directory; (directory = strsep(&rest, ":"));) {
		char *file = xformat("%s/%s", directory, program->argv[0]);

		if (access(file, X_OK) == 0 && is_trusted(directory, program->untrusted) &&
		    is_trusted(file, program->untrusted))
			return file;
		free(file);
	}
	return NULL;
}

static void
make_environment(const char *const *wanted, struct strvec *env)
{
	strvec_add(env, "PATH=" SYSTEM_PATH);
	for (; wanted && *wanted; wanted++) {
		if (strchr(*wanted, '='))
			strvec_add(env, *wanted);
		for (char **pair = environ; *pair; pair++)
			if (text_starts(*pair, *wanted) && (*pair)[strlen(*wanted)] == '=')
				strvec_add(env, *pair);
	}
}

static pid_t
start(const struct program *program, const char *file, int output, int errors)
{
	FD_AUTO int input = memfd_create("input", MFD_CLOEXEC);
	STRVEC_AUTO struct strvec env = { 0 };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t child;

	if (input < 0 ||
	    (program->input && write_all(input, program->input->data, program->input->len) < 0) ||
	    lseek(input, 0, SEEK_SET) < 0)
		return -1;
	make_environment(program->env, &env);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&files, 3);
	posix_spawn_file_actions_addchdir_np(&files, program->directory);
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	errno =
	    posix_spawn(&child, file, &files, &attributes, (char **)program->argv, (char **)env.at);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return errno ? -1 : child;
}

static int
collect(const struct program *program, const int fds[2], struct buf *streams[2], struct error *err)
{
	struct pollfd open[] = { { fds[0], POLLIN, 0 }, { fds[1], POLLIN, 0 } };
	long long deadline = now_ms() + program->timeout_ms;

	while (open[0].fd >= 0 || open[1].fd >= 0) {
		if (!ms_until(deadline))
			return fail(err, "io_error", "%s did not finish in %lld s",
			    program->argv[0], program->timeout_ms / 1000);
		if (poll(open, 2, ms_until(deadline)) <= 0)
			continue;
		for (int i = 0; i < 2; i++)
			if (open[i].revents && read_some(open[i].fd, streams[i]) <= 0)
				open[i].fd = -1;
		if (streams[0]->len + streams[1]->len > program->output_limit)
			return fail(err, "too_large", "%s printed more than %zu MiB",
			    program->argv[0], program->output_limit >> 20);
	}
	return 0;
}

int
program_run(const struct program *program, struct buf *output, struct error *err)
{
	AUTO_FREE char *file = find_program(program);
	BUF_AUTO struct buf complaint = { 0 };
	int out[2] = { -1, -1 }, errors[2] = { -1, -1 }, ended = 0;

	if (!file)
		return fail(err, "unsupported", "cannot find %s; install the package %s",
		    program->argv[0], program->package);

	pid_t child = pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0
	    ? -1
	    : start(program, file, out[1], errors[1]);
	FD_AUTO int from_out = out[0], from_errors = errors[0];

	fd_close(&out[1]);
	fd_close(&errors[1]);
	if (child < 0)
		return error_cannot_start(err, file);
	interrupt_pass_to(child);

	int status = collect(
	    program, (int[]){ from_out, from_errors }, (struct buf *[]){ output, &complaint }, err);

	if (status < 0)
		kill(child, SIGKILL);
	while (waitpid(child, &ended, 0) < 0 && errno == EINTR)
		;
	interrupt_pass_to(0);
	if (status < 0 || ended == 0)
		return status;

	AUTO_FREE char *words = text_trim(buf_string(&complaint), complaint.len);

	error_set(err, "io_error", "%s failed: %.600s", program->argv[0], words);
	return WIFEXITED(ended) ? WEXITSTATUS(ended) : -1;
}
