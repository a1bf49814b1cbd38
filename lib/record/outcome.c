#include <string.h>

#include "record/record.h"

/* The values of "result.stage".  The check's result has none. */
static const char *const stage_names[] = { [STAGE_IMPORTS] = "imports", [STAGE_VET] = "vet" };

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
	if (stage != STAGE_CHECK)
		return stage == STAGE_VET ? "sbx_tests.vet" : "solution.check";
	return json_has(record, own_check_path(record)) ? own_check_path(record)
	                                                : "solution.command";
}

void
record_set_result(jv *record, enum record_stage stage, jv result)
{
	json_set(&result, "stage", json_text(stage_names[stage]));
	json_set(record, "result", result);
}

enum record_stage
record_result_stage(jv record)
{
	jv command = json_at(record, "result.command");

	/* Records that were saved before "stage" existed are recognised by their command. */
	for (enum record_stage stage = STAGE_IMPORTS; stage <= STAGE_VET; stage++)
		if (strcmp(json_string(record, "result.stage"), stage_names[stage]) == 0 ||
		    (json_has(command, "") &&
		        json_equal(command, json_at(record, record_command_path(record, stage)))))
			return stage;
	return STAGE_CHECK;
}

bool
record_run_passed(jv record)
{
	const char *status = json_string(record, "result.status");

	return json_number(record, "result.exit_code") == 0 &&
	    (!*status || strcmp(status, "exited") == 0);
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
