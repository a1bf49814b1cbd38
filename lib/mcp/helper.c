#include "mcp/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "record/record.h"

#define SERVER 3 /* a helper's end of its socket */

/* A helper closes the descriptors that it inherits, or their readers would never see an end. */
static void
become_helper(const char *name, int socket)
{
	int nothing = open("/dev/null", O_RDWR);

	if (setsid() < 0 || dup2(nothing, STDIN_FILENO) < 0 || dup2(nothing, STDOUT_FILENO) < 0 ||
	    dup2(socket, SERVER) < 0 || close_range(SERVER + 1, ~0U, 0) < 0)
		_exit(STATUS_FAILED);
	prctl(PR_SET_NAME, name);
}

int
mcp_helper_fork(struct mcp_helper *helper, const char *name, struct error *err)
{
	sigset_t all, mask;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_cannot_start(err, name);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);

	pid_t pid = fork();

	if (pid == 0) {
		become_helper(name, pair[1]);
		return 0;
	}

	FD_AUTO int ours = pair[0];

	fd_close(&pair[1]);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (pid < 0)
		return error_cannot_start(err, name);
	*helper = (struct mcp_helper){ pid, fd_take(&ours) };
	return 1;
}

bool
mcp_helper_read(struct mcp_helper *helper, jv *value)
{
	struct buf *line = &helper->line;

	if (read_some(helper->socket, line) <= 0)
		return false;
	if (line->data[line->len - 1] == '\n') {
		json_parse(line->data, line->len, value, NULL);
		buf_release(line);
	}
	return true;
}

void
mcp_helper_stop(struct mcp_helper *helper)
{
	if (!helper->pid)
		return;
	shutdown(helper->socket, SHUT_WR);
	helper->stopping = true;
}

int
mcp_helper_reap(struct mcp_helper *helper)
{
	int status = 0;

	if (!helper->pid)
		return 0;
	close(helper->socket);
	waitpid(helper->pid, &status, 0);
	buf_release(&helper->line);
	*helper = (struct mcp_helper){ 0 };
	return status;
}

void
mcp_helper_send(jv value)
{
	json_write_line(SERVER, value);
}

bool
mcp_helper_await_stop(int ms)
{
	return poll(&(struct pollfd){ SERVER, POLLIN, 0 }, 1, ms) > 0;
}

static pid_t
spawn_tool(const char *name, const struct strvec *options, int in, int out, struct error *err)
{
	AUTO_FREE char *relative = xformat("bin/%s", name), *program = path_installed(relative);
	STRVEC_AUTO struct strvec argv = { 0 };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t pid;

	strvec_add(&argv, name);
	for (size_t i = 0; options && i < options->count; i++)
		strvec_add(&argv, options->at[i]);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, in, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
	posix_spawn_file_actions_addclose(&files, SERVER);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigaddset(&signals, SIGTERM);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	errno = posix_spawn(&pid, program, &files, &attributes, (char **)argv.at, environ);
	if (errno)
		pid = error_cannot_start(err, program);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

/* An interrupted tool may still print its record, which can name a sandbox that must be deleted. */
static void
collect(pid_t tool, int output, bool stoppable, struct buf *printed)
{
	struct pollfd waits[] = { { output, POLLIN, 0 }, { stoppable ? SERVER : -1, POLLIN, 0 } };

	while (poll(waits, COUNT(waits), -1) > 0) {
		if (waits[1].revents) {
			kill(tool, SIGTERM);
			waits[1].fd = -1;
		}
		if (waits[0].revents && read_some(output, printed) <= 0)
			break;
	}
	waitpid(tool, NULL, 0);
}

int
mcp_run_tool(
    const char *name, const struct strvec *options, bool stoppable, jv *record, struct error *err)
{
	FD_AUTO int input = memfd_create("record", MFD_CLOEXEC);
	BUF_AUTO struct buf printed = { 0 };
	int ends[2];

	if (input < 0 || json_write_line(input, *record) < 0 || lseek(input, 0, SEEK_SET) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot pass a record to %s", name);

	FD_AUTO int output = ends[0];
	pid_t tool = spawn_tool(name, options, input, ends[1], err);

	close(ends[1]);
	if (tool < 0)
		return -1;
	collect(tool, output, stoppable, &printed);
	if (json_parse(buf_string(&printed), printed.len, record, NULL) < 0)
		return fail(err, "io_error", "%s ended without an answer", name);
	if (!record_get_error(*record, err))
		return 0;
	/* That message quotes the setup's output, which may show a password in any form. */
	return error_is(err, "setup_failed")
	    ? fail(err, err->code,
	          "the user's --setup failed; the user can read why in the log of this MCP server")
	    : -1;
}
