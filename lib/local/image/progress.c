/* Shows how far a pull has come, and notices when it is no longer wanted. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/image/pull.h"

#define CHECK_MS 100
#define LINE_MS 10000

static volatile sig_atomic_t signalled;
static int tool_socket = -1;
static long long step_total, step_done, next_check, next_line;
static char step[80];

static void
note_signal(int number)
{
	signalled = number;
}

void
progress_start(int tool)
{
	tool_socket = tool;
	signal(SIGHUP, note_signal);
	signal(SIGINT, note_signal);
	signal(SIGTERM, note_signal);
	next_line = now_ms() + LINE_MS;
}

void
progress_step(const char *words, long long total)
{
	snprintf(step, sizeof step, "%s", words);
	step_total = total;
	step_done = 0;
}

void
progress_reach(long long done)
{
	step_done = done;
}

static void
show(long long now)
{
	AUTO_FREE char *words = step_total
	    ? xformat("%s: %lld of %lld MiB", step, step_done >> 20, step_total >> 20)
	    : xformat("%s: %lld MiB", step, step_done >> 20);

	if (isatty(STDERR_FILENO) && !env_value(UNDER_PROGRESS)) {
		say_progress(words);
	} else if (now >= next_line) {
		say("%s", words);
		next_line = now + LINE_MS;
	}
}

int
progress_check(struct error *err)
{
	long long now = now_ms();

	if (tool_socket < 0 || (now < next_check && !signalled))
		return 0;
	if (signalled || poll(&(struct pollfd){ tool_socket, POLLIN, 0 }, 1, 0) > 0)
		return fail(err, "interrupted", "it was interrupted");
	next_check = now + CHECK_MS;
	if (*step)
		show(now);
	return 0;
}
