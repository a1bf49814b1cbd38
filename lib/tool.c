#include "tool.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/pool.h"
#include "dotenv.h"
#include "filter.h"
#include "input.h"
#include "interrupt.h"
#include "output.h"
#include "text.h"

#define RECORD_VERSION 1 /* that of a record without "sbx_version" */

struct words tool_operands;
bool tool_raw;
long long tool_jobs;
_Thread_local long long tool_record_number;

const struct cli_option tool_batch_options[] = {
	{ "jobs", 'j', "N", "work on this many records at once (1)", .count = &tool_jobs },
	{ 0 },
};

static const struct tool *tool;
static const char *filter, *output_path, *dotenv, *skip_reason;
static bool no_input, force_input, help, version;

static const struct cli_option common_options[] = {
	{ NULL, 'n', NULL, "do not read records from stdin", .flag = &no_input },
	{ NULL, 'i', NULL, "read records from stdin in any case", .flag = &force_input },
	{ "jq", 0, "FILTER", "print each record through a jq filter", .string = &filter },
	{ NULL, 'o', "FILE", "write FILE atomically, and only on success", .string = &output_path },
	{ "dotenv", 0, "FILE", "take keys and model settings from FILE", .string = &dotenv },
	{ "help", 'h', NULL, "show this help", .flag = &help },
	{ "version", 0, NULL, "show the version", .flag = &version },
	{ 0 },
};

static struct {
	long long records;
	int last_status;
	bool any_error, any_nonzero, output_broken;
} tally;

void
tool_attach_error(jv *record, const struct error *err)
{
	json_set(record, "error",
	    json_object("tool", json_text(say_name), "code", json_text(err->code), "message",
	        json_text(err->message), "retryable", jv_bool(err->retryable)));
}

static void
attach_error(jv *record, const struct error *err)
{
	if (!output_unread())
		say("%s", err->message);
	tool_attach_error(record, err);
}

static int
print_record(jv record, struct error *err)
{
	BUF_AUTO struct buf lines = { 0 };

	if (tool_raw || (filter && json_has(record, "error")))
		return 0;
	if (!filter) {
		json_dump(&lines, record);
		buf_add_string(&lines, "\n");
	} else if (filter_apply(record, &lines, err) < 0) {
		return -1;
	}
	if (output_text(lines.data, lines.len, err) == 0)
		return 0;
	tally.output_broken = true;
	return -1;
}

static void
finish_record(jv *record, int status)
{
	struct error err;
	bool printed = print_record(*record, &err) == 0;

	if (tool->settle && !json_has(*record, "error"))
		tool->settle(record, printed);
	if (!printed) {
		attach_error(record, &err);
		/* With -o, stdout may still take what the file could not. */
		if (output_path)
			print_record(*record, &err);
	}
	tally.records++;
	tally.last_status = status;
	tally.any_nonzero |= status != 0;
	tally.any_error |= json_has(*record, "error");
}

static void
fail_without_record(const struct error *err)
{
	JSON_AUTO jv record = jv_object();

	attach_error(&record, err);
	finish_record(&record, STATUS_FAILED);
}

/* An error that arrived would vanish when the record is not printed. */
static void
repeat_error(jv record)
{
	BUF_AUTO struct buf whole = { 0 };

	json_dump(&whole, json_at(record, "error"));
	if (json_has(record, "error.message"))
		say("%s failed earlier: %s", json_string(record, "error.tool"),
		    json_string(record, "error.message"));
	else
		say("the record arrived with an error: %s", buf_string(&whole));
}

bool
tool_can_work_on(jv record)
{
	return json_is(record, JSON_OBJECT) &&
	    json_number(record, "sbx_version") <= RECORD_VERSION &&
	    (!json_has(record, "error") || tool->sees_errors);
}

static int
work_on(jv *record, long long number)
{
	bool arrived_failed = json_has(*record, "error");
	struct error err = { 0 };
	int status = STATUS_FAILED;

	tool_record_number = number;
	if (arrived_failed && (tool_raw || filter))
		repeat_error(*record);
	if (tool_can_work_on(*record)) {
		status = tool->work ? tool->work(record, &err) : 0;
	} else if (!json_is(*record, JSON_OBJECT)) {
		status = fail(&err, "invalid_record", "a record must be a JSON object, not %s%s",
		    jv_kind_name(jv_get_kind(*record)),
		    json_is(*record, JSON_ARRAY) ? "; split it with jq -c '.[]'" : "");
		json_replace(record, jv_object());
	} else if (json_number(*record, "sbx_version") > RECORD_VERSION) {
		status =
		    fail(&err, "invalid_record", "the record's 'sbx_version' needs a newer sbx");
	}
	if (status < 0 && error_is(&err, "missing_field") && skip_reason && !force_input)
		error_set(&err, err.code, "%s (stdin was not read because of %s; -i reads it)",
		    err.message, skip_reason);
	if (status < 0 && arrived_failed)
		say("%s", err.message);
	else if (status < 0)
		attach_error(record, &err);
	return status;
}

static void
process(jv *record)
{
	finish_record(record, work_on(record, 0));
}

static int
finish(void)
{
	int status = tally.records > 1 ? tally.any_nonzero : tally.last_status;
	struct error err;

	filter_release();
	if (interrupt_pending()) {
		output_close(false, &err);
		interrupt_obey(interrupt_pending());
	}
	if (output_unread())
		return 128 + SIGPIPE;
	if (tally.any_error)
		status = STATUS_FAILED;
	if (output_close(status == 0, &err) == 0)
		return status;
	fail_without_record(&err);
	return STATUS_FAILED;
}

static bool
can_go_on(void)
{
	return !tally.output_broken && !output_unread() && !interrupt_pending();
}

int
tool_run_on(jv records)
{
	JSON_EACH (each, records) {
		JSON_AUTO jv record = jv_copy(each.value);

		if (can_go_on())
			process(&record);
	}
	return finish();
}

static bool
print_in_turn(jv *record, int status)
{
	finish_record(record, status);
	/* The records under way would be paid for, and never read. */
	if (output_unread())
		interrupt_obey(SIGPIPE);
	return !tally.output_broken;
}

int
tool_run(void)
{
	static const struct pool_steps steps = { work_on, print_in_turn };
	INPUT_AUTO struct input input = { .fd = STDIN_FILENO };
	JSON_AUTO jv record = jv_object();
	bool reads = tool_reads_input();
	struct error err;
	int got = 0;

	if (reads && tool_jobs)
		got = pool_run((int)tool_jobs, &steps, &err);
	while (reads && !tool_jobs && can_go_on() && (got = input_next(&input, &record, &err)) > 0)
		process(&record);
	if (got == 0 && tally.records == 0 && can_go_on()) {
		if (!reads || tool->empty_input == EMPTY_IS_ONE_RECORD)
			process(&record);
		else if (tool->empty_input == EMPTY_FAILS)
			got = fail(&err, "empty_input",
			    "no record on stdin; pipe one in, or see --help for how to do without");
	}
	if (got < 0)
		fail_without_record(&err);
	return finish();
}

void
tool_skip_input(const char *because)
{
	skip_reason = because;
}

bool
tool_reads_input(void)
{
	return force_input || (!no_input && !skip_reason && !isatty(STDIN_FILENO));
}

void
tool_fail(const struct error *err)
{
	fail_without_record(err);
	exit(finish());
}

void
tool_refuse(const char *format, ...)
{
	struct error err = { .code = "usage" };
	va_list args;

	va_start(args, format);
	vsnprintf(err.message, sizeof err.message, format, args);
	va_end(args);
	tool_fail(&err);
}

static void
prepare_process(void)
{
	/* A closed standard stream must not become one of our files. */
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(STATUS_FAILED);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	interrupt_start();
}

static int
describe(const struct cli_option *const *tables)
{
	BUF_AUTO struct buf text = { 0 };
	struct error err;

	if (help) {
		buf_format(&text, "usage: %s [OPTION...]%s%s\n%s\n\n", tool->name,
		    tool->operands ? " " : "", tool->operands ? tool->operands : "", tool->summary);
		cli_help(&text, tables);
		buf_format(&text, "\nSee %s(1), and sbx(7) for whole pipelines.\n", tool->name);
	} else {
		buf_format(&text, "%s %s\n", tool->name, SBX_VERSION);
	}
	return output_write(text.data, text.len, &err) < 0 ? STATUS_FAILED : 0;
}

void
tool_start(const struct tool *described, int argc, char **argv)
{
	const struct cli_option *tables[COUNT(tool->options) + 2] = { 0 };
	size_t count = 0;
	struct error err;

	tool = described;
	say_name = tool->name;
	prepare_process();
	for (; count < COUNT(tool->options) && tool->options[count]; count++)
		tables[count] = tool->options[count];
	tables[count] = common_options;
	if (argc > 0 && cli_parse(argv, tables, tool->runs_command, &tool_operands, &err) < 0)
		tool_fail(&err);
	if (help || version)
		exit(describe(tables));
	if (tool_operands.count && !tool->operands)
		tool_refuse("unexpected operand '%.200s'; see --help", tool_operands.at[0]);
	if (no_input && force_input)
		tool_refuse("-n and -i contradict each other; give one");
	if (tool_raw && filter)
		tool_refuse("--raw prints no record for --jq to filter; give one");
	if (tool_jobs > MAX_POOL_JOBS)
		tool_refuse("-j cannot pass %d", MAX_POOL_JOBS);
	if (tool_raw && tool_jobs > 1)
		tool_refuse(
		    "under --raw the outputs of -j would be mixed; use --jq .result.stdout");
	if (no_input)
		tool_skip_input("-n");
	if ((dotenv && dotenv_load(dotenv, &err) < 0) ||
	    (filter && filter_compile(filter, &err) < 0) ||
	    (output_path && output_open(output_path, &err) < 0))
		tool_fail(&err);
}
