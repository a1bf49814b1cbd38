#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "ops/ops.h"
#include "ops/tty/tty.h"
#include "sandbox/capture.h"
#include "tool/output.h"

/* Linux refuses an argument of 128 KiB. */
#define LONGEST_ARGUMENT 100000

/* A command, and the storage that its pointers refer to. */
struct plan {
	struct sbx_command command;
	const char *line; /* if it is a shell line */
	jv pairs;         /* holds the record's K=V strings */
	char script[64];
	jv argv; /* as the result shows it */
	struct capture streams[2];
	struct sbx_tap *tap;
};

static void
plan_release(struct plan *plan)
{
	strvec_release(&plan->command.argv);
	strvec_release(&plan->command.env);
	buf_release(&plan->command.input);
	fd_close(&plan->command.input_fd);
	if (plan->command.snapshot)
		close(plan->command.snapshot);
	json_release(&plan->pairs);
	json_release(&plan->argv);
	capture_release(&plan->streams[0]);
	capture_release(&plan->streams[1]);
}

#define PLAN_AUTO __attribute__((cleanup(plan_release)))
#define EMPTY_PLAN                                                                                 \
	{                                                                                          \
		.command.input_fd = -1, .pairs = jv_array(), .argv = jv_null()                     \
	}

static void
plan_line(struct plan *plan, const char *line)
{
	plan->line = line;
	strvec_add(&plan->command.argv, "sh");
	strvec_add(&plan->command.argv, "-c");
	strvec_add(&plan->command.argv, line);
}

static int
plan_argv(struct plan *plan, jv record, const struct sbx_exec_flags *flags, struct error *err)
{
	const char *path = record_command_path(record, flags->stage);

	for (size_t i = 0; i < flags->argv.count; i++)
		strvec_add(&plan->command.argv, flags->argv.at[i]);
	if (flags->line)
		plan_line(plan, flags->line);
	if (plan->command.argv.count)
		return 0;
	if (!json_has(record, path))
		return fail(err, "missing_field",
		    "there is no command; give one after --, or -c LINE, or 'exec' in the record");
	if (record_validate_command(record, path, err) < 0)
		return -1;
	if (json_is(json_at(record, path), JSON_STRING))
		plan_line(plan, json_string(record, path));
	JSON_EACH (word, json_at(record, path))
		strvec_add(&plan->command.argv, json_string(word.value, ""));
	return 0;
}

static void
plan_env(struct plan *plan, jv env, const struct strvec *from_flags)
{
	JSON_EACH_KEY (each, env) {
		AUTO_FREE char *pair = xformat("%s=%s", each.key, json_string(each.value, ""));

		json_push(&plan->pairs, json_text(pair));
	}
	JSON_EACH (pair, plan->pairs)
		strvec_add(&plan->command.env, json_string(pair.value, ""));
	for (size_t i = 0; i < from_flags->count; i++)
		strvec_add(&plan->command.env, from_flags->at[i]);
}

long long
sbx_exec_timeout_ms(jv record, const struct sbx_exec_flags *flags)
{
	return flags->timeout_ms ? flags->timeout_ms : record_timeout_ms(record, EXEC_TIMEOUT_MS);
}

static int
make_plan(struct plan *plan, jv record, const struct sbx_exec_flags *flags, struct error *err)
{
	jv exec = json_at(record, "exec");

	if (record_validate_exec(record, err) < 0 || plan_argv(plan, record, flags, err) < 0)
		return -1;
	plan_env(plan, json_at(exec, "env"), &flags->env);
	plan->command.timeout_ms = sbx_exec_timeout_ms(record, flags);
	plan->command.cwd =
	    flags->cwd || !json_has(exec, "cwd") ? flags->cwd : json_string(exec, "cwd");
	return 0;
}

int
sbx_exec_check(jv record, const struct sbx_exec_flags *flags, struct error *err)
{
	PLAN_AUTO struct plan plan = EMPTY_PLAN;

	return make_plan(&plan, record, flags, err);
}

static int
open_input(
    struct sbx_command *command, jv record, const struct sbx_exec_flags *flags, struct error *err)
{
	/* The check's input may be hidden tests, so a model's own command does not get it. */
	jv text = flags->stage == STAGE_EXPLORE
	    ? jv_null()
	    : json_at(record, flags->stage == STAGE_IMPORTS ? "solution.imports" : "exec.stdin");
	const char *path = flags->input;

	if (!path) {
		buf_add(&command->input, json_string(text, ""), json_length(text));
		return 0;
	}
	command->input_fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
	                                           : open(path, O_RDONLY | O_CLOEXEC);
	return command->input_fd < 0 ? fail_errno(err, "cannot read --stdin '%.800s'", path) : 0;
}

/* A line too long for an argument travels as a file, which the shell reads and removes. */
static int
send_line_as_file(const struct sbx *box, struct plan *plan, struct error *err)
{
	char token[TOKEN_SIZE];

	random_token(token);
	snprintf(plan->script, sizeof plan->script, "/tmp/.sbx-line-%s", token);
	plan->command.argv.at[2] = "eval \"shift; $(command -p cat \"$1\"; command -p rm \"$1\")\"";
	strvec_add(&plan->command.argv, "sh");
	strvec_add(&plan->command.argv, plan->script);
	return box_put_bytes(box, plan->script, plan->line, strlen(plan->line), 0600, err);
}

static int
keep_output(void *listener, int stream, const char *bytes, size_t len, struct error *err)
{
	struct plan *plan = listener;

	capture_add(&plan->streams[stream - 1], bytes, len);
	return plan->tap ? plan->tap->listen(plan->tap, stream, bytes, len, err) : 0;
}

static ssize_t
read_from_tap(void *listener, struct buf *into)
{
	struct sbx_tap *tap = ((struct plan *)listener)->tap;

	return tap->read_input(tap, into);
}

static int
connect_tap(struct plan *plan, struct sbx_tap *tap, struct error *err)
{
	plan->tap = tap;
	buf_add(&plan->command.input, tap->input, tap->input_len);
	plan->command.keep = 0;
	plan->command.cpu_ms = tap->cpu_ms;
	plan->command.watch_memory = true;
	plan->command.read_input = read_from_tap;
	if (tap->input_fd >= 0 &&
	    (plan->command.input_fd = fcntl(tap->input_fd, F_DUPFD_CLOEXEC, 3)) < 0)
		return fail_errno(err, "cannot read the command's input");
	return 0;
}

int
sbx_pass_output(void *unused, int stream, const char *bytes, size_t len, struct error *err)
{
	(void)unused;
	if (stream == STDOUT_FILENO)
		return output_write(bytes, len, err);
	return write_all(STDERR_FILENO, bytes, len) < 0 ? fail_errno(err, "cannot write to stderr")
	                                                : 0;
}

jv
sbx_make_result(
    jv argv, const struct sbx_outcome *outcome, const struct capture streams[2], long long ms)
{
	static const char *const names[] = { [SBX_EXITED] = "exited",
		[SBX_SIGNALED] = "signaled",
		[SBX_TIMEOUT] = "timeout",
		[SBX_OUT_OF_MEMORY] = "out_of_memory" };
	jv result = json_object("command", jv_copy(argv), "status",
	    json_text(names[outcome->status]), "exit_code", json_count(outcome->exit_code));

	capture_store(&streams[0], &result, "stdout");
	capture_store(&streams[1], &result, "stderr");
	json_set(&result, "truncated",
	    jv_bool(streams[0].total > streams[0].limit || streams[1].total > streams[1].limit));
	json_set(&result, "duration_ms", json_count(ms));
	if (outcome->has_cpu)
		json_set(&result, "cpu_ms", json_count(outcome->cpu_ms));
	if (outcome->peak_bytes)
		json_set(&result, "peak_bytes", json_count(outcome->peak_bytes));
	if (sbx_spec.warm)
		json_set(&result, "warm", jv_bool(outcome->warm));
	return result;
}

static void
fit_streams(jv *record, jv argv, struct capture streams[2])
{
	/* The command takes room too. */
	json_set(record, "result", json_object("command", jv_copy(argv)));
	if (tool_prints_records() && capture_fit(streams, *record))
		say("warning: a record may have 64 MiB, so it keeps only %zu bytes of each stream; "
		    "--raw passes all",
		    streams[0].limit);
}

static int
get_ready(struct plan *plan, const struct sbx *box, jv record, const struct sbx_exec_flags *flags,
    struct error *err)
{
	if (make_plan(plan, record, flags, err) < 0 ||
	    open_input(&plan->command, record, flags, err) < 0)
		return -1;
	plan->argv = json_strings(&plan->command.argv);
	plan->streams[0].limit = plan->streams[1].limit = flags->max_output;
	plan->command.listen = flags->raw ? sbx_pass_output : keep_output;
	plan->command.listener = plan;
	plan->command.keep = flags->raw ? 0 : flags->max_output + 1;
	if (flags->tap && connect_tap(plan, flags->tap, err) < 0)
		return -1;
	if (box->recipe)
		box->backend->warm(box, &plan->command, flags->runner);
	if (!plan->line)
		return 0;
	/* Do not search PATH for sh, because the guest can write to PATH's first directory. */
	plan->command.argv.at[0] = "/bin/sh";
	return strlen(plan->line) > LONGEST_ARGUMENT ? send_line_as_file(box, plan, err) : 0;
}

static void
store_result(struct plan *plan, const struct sbx_outcome *outcome, long long ms,
    enum record_stage stage, jv *record)
{
	for (int i = 0; i < 2; i++)
		plan->streams[i].total += outcome->skipped[i];
	if (plan->tap)
		plan->tap->outcome = *outcome;
	fit_streams(record, plan->argv, plan->streams);
	record_set_result(record, stage, sbx_make_result(plan->argv, outcome, plan->streams, ms));
}

int
sbx_exec(struct sbx *box, jv *record, const struct sbx_exec_flags *flags, struct error *err)
{
	PLAN_AUTO struct plan plan = EMPTY_PLAN;
	struct sbx_outcome outcome;

	if (get_ready(&plan, box, *record, flags, err) < 0)
		return -1;

	long long start = now_ms();

	if ((flags->tty ? tty_run : box_exec)(box, &plan.command, &outcome, err) < 0)
		return -1;
	store_result(&plan, &outcome, now_ms() - start, flags->stage, record);
	return outcome.exit_code;
}

int
sbx_exec_linked(struct sbx *leader, jv *leading, struct sbx *follower, jv *following,
    const struct sbx_exec_flags *flags, struct error *err)
{
	PLAN_AUTO struct plan first = EMPTY_PLAN, second = EMPTY_PLAN;
	struct sbx_outcome outcomes[2];

	if (get_ready(&first, leader, *leading, flags, err) < 0 ||
	    get_ready(&second, follower, *following, flags, err) < 0)
		return -1;
	first.command.keep = second.command.keep = 0; /* Neither may lose a part of its input. */

	long long start = now_ms();

	if (box_exec_linked((struct sbx *[]){ leader, follower },
	        (const struct sbx_command *[]){ &first.command, &second.command }, outcomes,
	        err) < 0)
		return -1;
	store_result(&first, &outcomes[0], now_ms() - start, flags->stage, leading);
	store_result(&second, &outcomes[1], now_ms() - start, flags->stage, following);
	return 0;
}
