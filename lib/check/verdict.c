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

jv
verdict_of_run(jv record)
{
	jv errors = json_at(record, "result.stderr");
	bool passed = record_run_passed(record);
	const char *subject =
	    record_result_stage(record) == STAGE_IMPORTS ? "the imports, run alone," : "the run";
	AUTO_FREE char *ending = run_ending(json_at(record, "result"));
	AUTO_FREE char *complaint =
	    text_trim(json_string(errors, ""), passed ? 0 : json_length(errors));
	const char *last_line = strrchr(complaint, '\n') ? strrchr(complaint, '\n') + 1 : complaint;
	AUTO_FREE char *explanation =
	    xformat("%s %s%s%.300s", subject, ending, *last_line ? ": " : "", last_line);

	return verdict_make(passed, explanation);
}
