/* Runs the command of --setup, and explains its failure. */
#include "sandbox/setup.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "sandbox/capture.h"
#include "wire/wire.h"

#define LOG_TAIL 600

struct log {
	const struct secrets *secrets;
	struct buf held[2]; /* each stream's bytes that may be the start of a secret */
	struct capture ends;
	bool misses_file;
};

void
sbx_announce_setup(const struct sbx_spec *spec)
{
	AUTO_FREE char *line =
	    without_passwords(spec->setup_title ? spec->setup_title : spec->setup);

	/* Released scripts match these words, so they keep this spelling. */
	say("running the set-up, once: %.200s", line);
}

jv
sbx_setup_line(const struct sbx_spec *spec)
{
	AUTO_FREE char *line =
	    without_passwords(spec->setup_title ? spec->setup_title : spec->setup);

	return json_text(line);
}

/* These are the words of the C library, npm, cargo, go, bundler, composer, maven and cpanm. */
static bool
tells_of_missing_file(const char *text)
{
	return MENTIONS(text, "no such file", "ENOENT", "existing package-lock.json",
	    "could not find `Cargo.toml`", "no modules specified", "go.mod file not found",
	    "could not locate Gemfile", "find a composer.json", "no POM in this directory",
	    "nor 'pyproject.toml' found", "Configuring . failed");
}

/* The log goes to stderr as it arrives, so that the user has it however the setup ends. */
static int
show_log(void *listener, int stream, const char *bytes, size_t len, struct error *err)
{
	struct log *log = listener;
	BUF_AUTO struct buf shown = { 0 }, escaped = { 0 };

	(void)err;
	secrets_filter(log->secrets, &log->held[stream - 1], bytes, len, &shown);
	capture_add(&log->ends, shown.data, shown.len);
	text_escape(&escaped, shown.data, shown.len);
	log->misses_file |= tells_of_missing_file(buf_string(&escaped));
	write_all(STDERR_FILENO, escaped.data, escaped.len);
	return 0;
}

/* Returns the end of the log, which the caller frees. */
static char *
end_log(struct log *log)
{
	for (int stream = 1; stream <= 2; stream++) {
		show_log(log, stream, NULL, 0, NULL);
		buf_release(&log->held[stream - 1]);
	}

	const struct buf *tail = &log->ends.tail;
	size_t shown = MIN(tail->len, LOG_TAIL);
	char *words = text_trim(buf_string(tail) + tail->len - shown, shown);

	capture_release(&log->ends);
	return words;
}

int
sbx_run_setup_hiding(struct sbx *box, const struct sbx_spec *spec, struct secrets *secrets,
    sbx_runner *run, struct error *err)
{
	const char *argv[] = { "sh", "-c", spec->setup };
	struct log log = { secrets, .ends.limit = LOG_TAIL };
	const struct sbx_command command = { { argv, COUNT(argv) },
		.timeout_ms = spec->setup_timeout_ms, .input_fd = -1, .listen = show_log,
		.listener = &log };
	struct sbx_outcome outcome;

	secrets_add_urls(secrets, spec->setup);
	for (size_t i = 0; i < spec->env.count; i++)
		secrets_add_variable(secrets, spec->env.at[i]);

	int status = run(box, &command, &outcome, err);
	AUTO_FREE char *tail = end_log(&log);

	if (status < 0 && error_is(err, "sandbox_not_found"))
		return fail(err, "setup_failed",
		    "the setup was ended, by a delete or for passing its --setup-disk, and nothing was cached: %s",
		    tail);
	if (status < 0 || outcome.exit_code == 0)
		return status;
	return fail(err, "setup_failed",
	    "the setup ended with status %d%s, and nothing was cached: %s", outcome.exit_code,
	    outcome.status == SBX_TIMEOUT             ? " at its --setup-timeout"
	        : outcome.status == SBX_OUT_OF_MEMORY ? " at its --memory limit"
	        : log.misses_file || tells_of_missing_file(tail)
	        ? " (it sees only those of your files that --setup-file names)"
	        : "",
	    tail);
}

bool
sbx_setup_has_open_net(const struct sbx_spec *spec)
{
	return !spec->allow.count || spec->setup_open_net;
}

void
sbx_add_setup_hosts(struct buf *recipe, const struct sbx_spec *spec)
{
	if (spec->setup_offline || sbx_setup_has_open_net(spec))
		return;
	for (size_t i = 0; i < spec->allow.count; i++)
		fields_add(recipe, "allow", spec->allow.at[i]);
}

int
sbx_run_setup(struct sbx *box, const struct sbx_spec *spec, sbx_runner *run, struct error *err)
{
	SECRETS_AUTO struct secrets secrets = { 0 };

	return sbx_run_setup_hiding(box, spec, &secrets, run, err);
}
