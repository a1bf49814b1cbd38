/* A tool's loop over its records, and how their errors and statuses are reported. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/pool.h"
#include "filter.h"
#include "input.h"
#include "interrupt.h"
#include "output.h"
#include "text.h"
#include "tool-setting.h"

#define RECORD_VERSION 1 /* that of a record without "sbx_version" */

_Thread_local long long tool_record_number;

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

	if (tool_raw || (tool_setting.filter && json_has(record, "error")))
		return 0;
	if (!tool_setting.filter)
		json_dump_line(&lines, record);
	else if (filter_apply(record, &lines, err) < 0)
		return -1;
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

	if (tool_setting.tool->settle && !json_has(*record, "error"))
		tool_setting.tool->settle(record, printed);
	if (!printed) {
		attach_error(record, &err);
		/* With -o, stdout may still take what the file could not. */
		if (tool_setting.output_path)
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
	    (!json_has(record, "error") || tool_setting.tool->sees_errors);
}

static int
work_on(jv *record, long long number)
{
	bool arrived_failed = json_has(*record, "error");
	struct error err = { 0 };
	int status = STATUS_FAILED;

	tool_record_number = number;
	if (arrived_failed && (tool_raw || tool_setting.filter))
		repeat_error(*record);
	if (tool_can_work_on(*record)) {
		status = tool_setting.tool->work ? tool_setting.tool->work(record, &err) : 0;
	} else if (!json_is(*record, JSON_OBJECT)) {
		status = fail(&err, "invalid_record", "a record must be a JSON object, not %s%s",
		    jv_kind_name(jv_get_kind(*record)),
		    json_is(*record, JSON_ARRAY) ? "; split it with jq -c '.[]'" : "");
		json_replace(record, jv_object());
	} else if (json_number(*record, "sbx_version") > RECORD_VERSION) {
		status =
		    fail(&err, "invalid_record", "the record's 'sbx_version' needs a newer sbx");
	}
	if (status < 0 && error_is(&err, "missing_field") && tool_setting.skip_reason &&
	    !tool_setting.force_input)
		error_set(&err, err.code, "%s (stdin was not read because of %s; -i reads it)",
		    err.message, tool_setting.skip_reason);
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
		if (!reads || tool_setting.tool->empty_input == EMPTY_IS_ONE_RECORD)
			process(&record);
		else if (tool_setting.tool->empty_input == EMPTY_FAILS)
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
	tool_setting.skip_reason = because;
}

bool
tool_reads_input(void)
{
	return tool_setting.force_input ||
	    (!tool_setting.no_input && !tool_setting.skip_reason && !isatty(STDIN_FILENO));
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
