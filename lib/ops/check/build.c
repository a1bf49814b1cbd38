/* Builds a program once, so that it can be run many times. */
#include "ops/check/check.h"

#define BUILD_TIMEOUT_MS (5 * 60 * 1000)

/* Beside a record's cases, the command in "exec" is the program that they are given to. */
static jv
program_command(const struct check *check)
{
	jv record = *check->record;

	if (!check->flags->cases && json_has(record, "exec.cases") &&
	    json_has(record, "exec.command"))
		return json_at(record, "exec.command");
	return check->flags->file || check->flags->language ? jv_null()
	                                                    : json_at(record, "solution.command");
}

int
check_build(struct check *check, struct check_box *box, jv *run, struct error *err)
{
	JSON_AUTO jv build = jv_null(), result = jv_null();

	if (!check->file && !json_has(program_command(check), ""))
		return fail(err, "missing_field",
		    "there is no program; pipe in a record from llm-gen, or give --file");
	language_plan(
	    &check->language, check->file ? check->file : "", program_command(check), &build, run);
	if (!json_has(build, ""))
		return 0;
	if (check_run(check, box, build, BUILD_TIMEOUT_MS, &result, err) < 0)
		return -1;
	if (result_succeeded(result))
		return 0;

	AUTO_FREE char *summary =
	    xformat("the build failed:\n%.3000s", json_string(result, "stderr"));

	result_set_stage(&result, STAGE_BUILD);
	check_conclude(check, json_take(&result), false, check->kind == CHECK_CASES, summary);
	return 1;
}
