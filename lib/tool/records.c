/* A tool's loop over its records, and how their errors and statuses are reported. */
#include <signal.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "record/input.h"
#include "record/record.h"
#include "tool/batch/pool.h"
#include "tool/filter.h"
#include "tool/output.h"
#include "tool/setting.h"

_Thread_local long long tool_record_number;

static struct {
	long long records;
	int last_status;
	bool any_error, any_nonzero, output_broken;
} tally;

static void
attach_error(jv *record, const struct error *err)
{
	if (!output_unread())
		say("%s", err->message);
	record_set_error(record, say_name, err);
}

/* Removes the keys that are too large, so that the record can still reach sbx-delete. */
static void
cut_down(jv *record, struct error *err)
{
	BUF_AUTO struct buf removed = { 0 };

	record_keep_small_keys(record, &removed);
	error_set(err, err->code, "%s (left out: %s)", err->message, buf_string(&removed));
}

static bool
is_filtered(void)
{
	return tool_setting.filter || tool_answers;
}

static int
format_record(jv *record, struct buf *lines, struct error *err)
{
	if (tool_raw || (is_filtered() && json_has(*record, "error")))
		return 0;
	if (tool_setting.filter)
		return filter_apply(*record, lines, err);
	if (tool_answers) {
		record_add_answer(lines, *record);
		return 0;
	}
	if (record_dump(lines, *record, err) == 0)
		return 0;
	cut_down(record, err);
	return -1;
}

static int
print_lines(const struct buf *lines, struct error *err)
{
	if (!lines->len || output_text(lines->data, lines->len, err) == 0)
		return 0;
	tally.output_broken = true;
	return -1;
}

/* Tries again, since the record has been cut down, or stdout may take what -o's file could not. */
static void
print_again(jv *record, struct buf *lines)
{
	struct error ignored;

	/* A filter's result is the user's answer, and has no place for the error. */
	if (!is_filtered()) {
		buf_resize(lines, 0);
		if (format_record(record, lines, &ignored) < 0)
			json_dump_line(lines, *record);
	}
	if (print_lines(lines, &ignored) < 0 && tool_setting.output_path)
		print_lines(lines, &ignored);
}

static void
finish_record(jv *record, int status)
{
	BUF_AUTO struct buf lines = { 0 };
	struct error err;
	bool formatted = format_record(record, &lines, &err) == 0;
	bool printed = formatted && print_lines(&lines, &err) == 0;

	if (tool_setting.tool->after_output && !json_has(*record, "error"))
		tool_setting.tool->after_output(record, printed);
	if (!printed) {
		attach_error(record, &err);
		if (formatted ? tool_setting.output_path != NULL : !is_filtered())
			print_again(record, &lines);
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

/* Says the error that a record arrived with, which --raw or --jq would otherwise hide. */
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
	struct error ignored;

	return record_validate(record, &ignored) == 0 &&
	    (!json_has(record, "error") || tool_setting.tool->sees_errors);
}

static int
work_on(jv *record, long long number, const struct error *unread)
{
	bool arrived_failed = unread || json_has(*record, "error");
	struct error err = { 0 };
	int status = STATUS_FAILED;

	tool_record_number = number;
	if (unread)
		attach_error(record, unread);
	else if (arrived_failed && !tool_prints_records())
		repeat_error(*record);
	if (unread && !json_has(*record, "sandbox"))
		return status;
	if (tool_can_work_on(*record))
		status = tool_setting.tool->work ? tool_setting.tool->work(record, &err) : 0;
	else if (record_validate(*record, &err) < 0)
		status = -1;
	if (!json_is(*record, JSON_OBJECT))
		json_replace(record, jv_object());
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
process(jv *record, const struct error *unread)
{
	finish_record(record, work_on(record, 0, unread));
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
			process(&record, NULL);
	}
	return finish();
}

static bool
print_in_turn(jv *record, int status)
{
	/* After -o's file has failed, stdout still takes the records that were under way. */
	if (tally.output_broken && !tool_setting.output_path)
		return false;
	finish_record(record, status);
	/* Stop at once, since the records under way would cost tokens and never be read. */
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
	int got;

	if (reads && tool_jobs && pool_run((int)tool_jobs, &steps, &err) < 0)
		return tool_fail(&err);
	while (reads && !tool_jobs && can_go_on() && (got = input_next(&input, &record, &err)))
		process(&record, got < 0 ? &err : NULL);
	if (tally.records > 0 || !can_go_on())
		return finish();
	if (!reads || tool_setting.tool->empty_input == EMPTY_IS_ONE_RECORD) {
		process(&record, NULL);
	} else if (tool_setting.tool->empty_input == EMPTY_FAILS) {
		error_set(&err, "empty_input",
		    "no record on stdin; pipe one in, or see --help for how to do without");
		fail_without_record(&err);
	}
	return finish();
}

bool
tool_prints_records(void)
{
	return !tool_raw && !is_filtered();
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

int
tool_fail(const struct error *err)
{
	fail_without_record(err);
	return finish();
}
