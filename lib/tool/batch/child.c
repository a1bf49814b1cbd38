#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "record/input.h"
#include "tool/batch/each.h"
#include "tool/batch/progress.h"
#include "tool/tool.h"

#define ID_VARIABLE "SBX_EACH_ID="
#define NUMBER_VARIABLE "SBX_EACH_NUMBER="

static noreturn void
become_command(pid_t parent, int in, int out, const struct strvec *env)
{
	sigset_t none;

	sigemptyset(&none);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	interrupt_stop();
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent &&
	    sigprocmask(SIG_SETMASK, &none, NULL) == 0 && dup2(in, STDIN_FILENO) >= 0 &&
	    dup2(out, STDOUT_FILENO) >= 0)
		execvpe(tool_operands.at[0], (char **)tool_operands.at, (char **)env->at);
	say("cannot run '%s': %s", tool_operands.at[0], strerror(errno));
	_exit(127);
}

pid_t
child_start(const char *id, int in, int out, struct error *err)
{
	AUTO_FREE char *own_id = xformat(ID_VARIABLE "%s", id ? id : "");
	AUTO_FREE char *number = xformat(NUMBER_VARIABLE "%lld", tool_record_number);
	STRVEC_AUTO struct strvec env = { 0 };
	pid_t parent = getpid();
	sigset_t all, mask;

	strvec_add(&env, own_id);
	strvec_add(&env, number);
	if (progress_shows())
		strvec_add(&env, UNDER_PROGRESS "=1");
	for (char **pair = environ; *pair; pair++)
		if (!text_starts(*pair, ID_VARIABLE) && !text_starts(*pair, NUMBER_VARIABLE))
			strvec_add(&env, *pair);
	/* Block signals until the child is registered, so that a handler cannot miss it. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &mask);

	pid_t child = fork();

	if (child == 0)
		become_command(parent, in, out, &env);
	interrupt_pass_to(child);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return child < 0 ? fail(err, "io_error", "cannot run '%s': %m", tool_operands.at[0])
	                 : child;
}

int
child_wait(pid_t child, bool *killed)
{
	int status = 0;

	waitpid(child, &status, 0);
	interrupt_pass_to(0);
	*killed = WIFSIGNALED(status);
	return *killed ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int
read_answer(const char *name, int fd, int status, jv *record, struct error *err)
{
	INPUT_AUTO struct input input = { .fd = fd };
	JSON_AUTO jv answer = jv_null(), extra = jv_null();

	if (lseek(fd, 0, SEEK_SET) < 0 || input_next(&input, &answer, err) <= 0 ||
	    !json_is(answer, JSON_OBJECT) || input_next(&input, &extra, err) != 0)
		return fail(err, "command_failed",
		    "'%s' ended with status %d and did not print one record", name, status);
	/* A script that fails may print only its error, which is then added to the record. */
	if (json_has(answer, "error") && json_length(answer) == 1)
		json_merge(record, answer);
	else
		json_replace(record, json_take(&answer));
	return status;
}

int
child_run(const char *id, const char *name, jv *record, bool *killed, struct error *err)
{
	FD_AUTO int in = memfd_create("record", MFD_CLOEXEC),
	            out = memfd_create("answer", MFD_CLOEXEC);

	if (in < 0 || out < 0 || json_write_line(in, *record) < 0 || lseek(in, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot pass the record on");

	pid_t child = child_start(id, in, out, err);

	return child < 0 ? -1 : read_answer(name, out, child_wait(child, killed), record, err);
}
