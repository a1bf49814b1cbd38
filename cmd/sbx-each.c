/* sbx-each: make a script that handles one record into a tool, with all the common rules. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input.h"
#include "os.h"
#include "output.h"
#include "text.h"
#include "tool.h"

static const char *name, *task;
static bool verbose;
static volatile pid_t child;

static const struct cli_option options[] = {
	{ "task", 0, "TASK", "set each record's task, and read no stdin", .string = &task },
	{ "name", 0, "NAME", "report errors under this name", .string = &name },
	{ "verbose", 'v', NULL, "say each record's verdict, attempts, time and tokens",
	    .flag = &verbose },
	{ 0 },
};

/* The command cleans up before we die, so that our caller finds nothing left. */
static void
pass_signal_on(int number)
{
	if (child > 0 && kill(child, SIGTERM) == 0)
		waitpid(child, NULL, 0);
	output_abandon();
	signal(number, SIG_DFL);
	raise(number);
}

static noreturn void
become_command(pid_t parent, int in, int out, const sigset_t *mask)
{
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent &&
	    sigprocmask(SIG_SETMASK, mask, NULL) == 0 && dup2(in, STDIN_FILENO) >= 0 &&
	    dup2(out, STDOUT_FILENO) >= 0)
		execvp(tool_operands.at[0], (char **)tool_operands.at);
	say("cannot run '%s': %s", tool_operands.at[0], strerror(errno));
	_exit(127);
}

/* Gives the command's status as a shell would. */
static int
run(int in, int out, struct error *err)
{
	pid_t parent = getpid();
	sigset_t all, mask;
	int status;

	/* No signal may fall between the fork and our knowing the child. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &mask);
	if ((child = fork()) == 0)
		become_command(parent, in, out, &mask);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return fail(err, "io_error", "cannot run '%s': %m", tool_operands.at[0]);
	child = 0;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int
read_answer(int fd, int status, jv *record, struct error *err)
{
	INPUT_AUTO struct input input = { .fd = fd };
	JSON_AUTO jv answer = jv_null(), extra = jv_null();

	if (lseek(fd, 0, SEEK_SET) < 0 || input_next(&input, &answer, err) <= 0 ||
	    !json_is(answer, JSON_OBJECT) || input_next(&input, &extra, err) != 0)
		return fail(err, "command_failed",
		    "'%s' ended with status %d and did not print one record",
		    name ? name : tool_operands.at[0], status);
	json_replace(record, json_take(&answer));
	return status;
}

static void
sum_up(jv record, long long ms)
{
	bool solved = strcmp(json_string(record, "verdict.decision"), "finish") == 0;
	double attempts = json_number(record, "attempt");

	say("%s after %.0f attempt%s, %.1f s and %.0f tokens",
	    json_has(record, "error") ? "failed"
	        : solved              ? "solved"
	                              : "not solved",
	    attempts, attempts == 1 ? "" : "s", (double)ms / 1000,
	    json_number(record, "usage.prompt_tokens") +
	        json_number(record, "usage.completion_tokens"));
}

static int
work(jv *record, struct error *err)
{
	FD_AUTO int in = memfd_create("record", MFD_CLOEXEC),
	            out = memfd_create("answer", MFD_CLOEXEC);
	BUF_AUTO struct buf line = { 0 };

	if (task)
		json_set(record, "task", json_text(task));
	json_dump(&line, *record);
	buf_add_string(&line, "\n");
	if (in < 0 || out < 0 || write_all(in, line.data, line.len) < 0 ||
	    lseek(in, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot pass the record on");

	long long start = now_ms();
	int status = run(in, out, err);

	if (status < 0 || read_answer(out, status, record, err) < 0)
		return -1;
	if (verbose)
		sum_up(*record, now_ms() - start);
	return status;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-each", "[--] COMMAND [ARG...]",
		"Run COMMAND on the host once per record: it reads that record and prints one.",
		.options = { options }, .runs_command = true, .work = work };

	tool_start(&tool, argc, argv);
	tool_on_fatal_signal(pass_signal_on);
	say_name = name ? name : say_name;
	if (!tool_operands.count)
		tool_refuse("there is no command; give one after --");
	if (task)
		tool_skip_input("a TASK");
	return tool_run();
}
