#include "check/verdict.h"

#include <string.h>

#include "base/text.h"

jv
verdict_make(bool finish, const char *explanation)
{
	return json_object("decision", json_text(finish ? "finish" : "retry"), "explanation",
	    json_text(explanation));
}

char *
run_ending(jv result)
{
	const char *status = json_string(result, "status");
	double code = json_number(result, "exit_code");

	if (strcmp(status, "timeout") == 0)
		return xformat("was killed because it ran too long");
	if (strcmp(status, "out_of_memory") == 0)
		return xformat("was killed because it used too much memory");
	if (strcmp(status, "signaled") == 0)
		return xformat("was killed by signal %g", code - 128);
	return xformat("exited with status %g", code);
}

char *
run_last_line(jv result)
{
	jv errors = json_at(result, "stderr");
	AUTO_FREE char *text = text_trim(json_string(errors, ""), json_length(errors));

	return xformat("%s", strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text);
}

static char *
explain_run(jv record)
{
	jv result = json_at(record, "result");
	const char *subject =
	    record_result_stage(record) == STAGE_IMPORTS ? "the imports, run alone," : "the run";
	AUTO_FREE char *ending = run_ending(result), *line = run_last_line(result);

	if (!json_has(result, ""))
		return xformat("the patch was not checked");
	if (json_has(result, "check.summary"))
		return xformat("%s", json_string(result, "check.summary"));
	if (record_run_passed(record) || !*line)
		return xformat("%s %s", subject, ending);
	return xformat("%s %s: %.300s", subject, ending, line);
}

bool
verdict_patch_is_empty(jv record)
{
	return json_has(record, "solution.patch") &&
	    !json_length(json_at(record, "solution.patch"));
}

jv
verdict_of_run(jv record)
{
	AUTO_FREE char *explanation = explain_run(record);
	jv verdict = record_run_passed(record) && verdict_patch_is_empty(record)
	    ? verdict_make(false, "the edits undo each other, so nothing has changed")
	    : verdict_make(record_run_passed(record), explanation);

	json_set(&verdict, "apart", jv_copy(json_at(record, "result.check.apart")));
	return verdict;
}
