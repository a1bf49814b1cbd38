/* Runs the command of --setup, and words its failure. */
#include <sys/param.h>
#include <unistd.h>

#include "os.h"
#include "sbx/capture.h"
#include "sbx/sbx.h"
#include "text.h"

#define LOG_TAIL 600

/* The log goes to stderr as it comes, so that it is there however the set-up ends. */
static int
show_log(void *tail, int stream, const char *bytes, size_t len, struct error *err)
{
	BUF_AUTO struct buf safe = { 0 };

	(void)stream, (void)err;
	capture_add(tail, bytes, len);
	text_escape(&safe, bytes, len);
	write_all(STDERR_FILENO, safe.data, safe.len);
	return 0;
}

int
sbx_run_setup(struct sbx *box, const struct sbx_spec *spec, sbx_runner *run, struct error *err)
{
	const char *argv[] = { "sh", "-c", spec->setup };
	struct capture log = { .limit = LOG_TAIL };
	const struct sbx_command command = { { argv, COUNT(argv) },
		.timeout_ms = spec->setup_timeout_ms, .input_fd = -1, .listen = show_log,
		.listener = &log };
	struct sbx_outcome outcome;
	int status = run(box, &command, &outcome, err);
	size_t shown = MIN(log.tail.len, LOG_TAIL);
	AUTO_FREE char *tail = text_trim(buf_string(&log.tail) + log.tail.len - shown, shown);

	capture_release(&log);
	if (status < 0 && error_is(err, "sandbox_not_found"))
		return fail(err, "setup_failed",
		    "the set-up was ended, by a delete or for passing its --setup-disk, and nothing was cached: %s",
		    tail);
	if (status < 0 || outcome.exit_code == 0)
		return status;
	return fail(err, "setup_failed",
	    "the set-up ended with status %d%s, and nothing was cached: %s", outcome.exit_code,
	    outcome.status == SBX_TIMEOUT             ? " at its --setup-timeout"
	        : outcome.status == SBX_OUT_OF_MEMORY ? " at its --memory limit"
	                                              : "",
	    tail);
}
