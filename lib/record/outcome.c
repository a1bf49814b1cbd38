#include <string.h>

#include "base/text.h"
#include "record/record.h"

/* The values of "result.stage".  The check's result has none. */
static const char *const stage_names[] = { [STAGE_IMPORTS] = "imports",
	[STAGE_VET] = "vet",
	[STAGE_BUILD] = "build",
	[STAGE_HIDDEN] = "hidden",
	[STAGE_EXPLORE] = "explore" };

static const char *
own_check_path(jv record)
{
	return json_is(json_at(record, "exec"), JSON_OBJECT) ? "exec.command" : "exec";
}

jv
record_own_check(jv record)
{
	return json_at(record, own_check_path(record));
}

const char *
record_command_path(jv record, enum record_stage stage)
{
	if (stage == STAGE_EXPLORE)
		return "sbx_edit.command";
	if (stage != STAGE_CHECK)
		return stage == STAGE_VET ? "sbx_tests.vet" : "solution.check";
	return json_has(record, own_check_path(record)) ? own_check_path(record)
	                                                : "solution.command";
}

void
result_set_stage(jv *result, enum record_stage stage)
{
	json_set(result, "stage", json_text(stage_names[stage]));
}

void
record_set_result(jv *record, enum record_stage stage, jv result)
{
	result_set_stage(&result, stage);
	json_set(record, "result", result);
}

enum record_stage
record_result_stage(jv record)
{
	jv command = json_at(record, "result.command");

	for (enum record_stage stage = STAGE_IMPORTS; stage < COUNT(stage_names); stage++)
		if (strcmp(json_string(record, "result.stage"), stage_names[stage]) == 0)
			return stage;
	/* Records that were saved before "stage" existed are recognised by their command. */
	for (enum record_stage stage = STAGE_IMPORTS; stage <= STAGE_VET; stage++)
		if (json_has(command, "") &&
		    json_equal(command, json_at(record, record_command_path(record, stage))))
			return stage;
	return STAGE_CHECK;
}

bool
result_succeeded(jv result)
{
	const char *status = json_string(result, "status");

	return json_number(result, "exit_code") == 0 && (!*status || strcmp(status, "exited") == 0);
}

bool
record_run_passed(jv record)
{
	return result_succeeded(json_at(record, "result")) &&
	    !json_equal(json_at(record, "result.check.passed"), jv_false());
}

void
record_fail_run(jv *record, const char *summary)
{
	jv result = jv_copy(json_at(*record, "result")), check = jv_copy(json_at(result, "check"));

	json_set(&check, "passed", jv_false());
	json_set(&check, "summary", json_text(summary));
	json_set(&result, "check", check);
	json_set(record, "result", result);
}

bool
record_passed_before(jv record)
{
	return json_equal(json_at(record, "sbx_repo.baseline.passed"), jv_true());
}

static void
store_baseline(jv *record, jv baseline)
{
	jv repo = jv_copy(json_at(*record, "sbx_repo"));

	json_set(&repo, "baseline", baseline);
	json_set(record, "sbx_repo", repo);
}

void
record_set_baseline(jv *record, const char *key, jv value)
{
	jv baseline = jv_copy(json_at(*record, "sbx_repo.baseline"));

	json_set(&baseline, key, value);
	store_baseline(record, baseline);
}

void
record_drop_baseline(jv *record)
{
	store_baseline(record, jv_null());
}

void
record_add_patch(struct buf *out, jv record)
{
	jv text = json_at(record, "solution.patch");

	if (json_has(record, "solution.patch_base64"))
		base64_decode(out, json_string(record, "solution.patch_base64"));
	else
		buf_add(out, json_string(text, ""), json_length(text));
}

bool
record_verdict_is_finish(jv record)
{
	return strcmp(json_string(record, "verdict.decision"), "finish") == 0;
}

bool
record_is_solved(jv record)
{
	return json_has(record, "verdict") ? record_verdict_is_finish(record)
	                                   : record_run_passed(record);
}
