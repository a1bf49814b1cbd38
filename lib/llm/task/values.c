/* The values that fill in the prompt for a program or a suite. */
#include <string.h>

#include "base/text.h"
#include "check/suite.h"
#include "lang/commands.h"
#include "llm/task/attempt.h"
#include "llm/task/evidence.h"
#include "llm/task/packages.h"

static void
set_commands(jv *values, const struct attempt *attempt, jv record, int shrink_level)
{
	BUF_AUTO struct buf run = { 0 }, check = { 0 };
	JSON_AUTO jv command = attempt_command(attempt, "command");
	JSON_AUTO jv shown = language_show(&attempt->language, attempt->file, command);

	evidence_command(&run, shown);
	attempt_add_check(&check, attempt, record);
	evidence_set(values, "run", run.data, run.len, 1000);
	evidence_set(values, "check", check.data, check.len, 1000);
	evidence_set_input(values, record, buf_string(&check), attempt->file, shrink_level);
}

jv
attempt_prompt_values(const struct question *question, jv record, int shrink_level)
{
	const struct attempt *attempt = (const struct attempt *)question;
	const char *reason = json_string(record, "verdict.explanation");
	jv values = evidence_values(record, shrink_level),
	   title = json_at(attempt->language.entry, "title");
	AUTO_FREE char *module = suite_module(attempt->file);

	json_set(&values, "language",
	    json_has(title, "") ? jv_copy(title) : json_text(attempt->language.name));
	json_set(&values, "tag", json_text(attempt->language.name));
	json_set(&values, "file", json_text(attempt->file));
	json_set(&values, "follow_up", jv_bool(json_has(record, "solution.worked")));
	json_set(&values, "repeated", jv_bool(json_has(record, "solution.repeats")));
	briefing_values(&attempt->briefing, record, attempt->file, shrink_level, &values);
	evidence_set(&values, "reason", reason, strlen(reason), 4000 >> shrink_level);
	checks_values(attempt, shrink_level, &values);
	evidence_set(
	    &values, "peeks", attempt->peeks.data, attempt->peeks.len, 16000 >> shrink_level);
	json_set(&values, "module", json_text(module));
	evidence_set_context(&values, record, shrink_level);
	set_commands(&values, attempt, record, shrink_level);
	install_values(attempt->flags->install ? &attempt->language : NULL, record, &values);
	return values;
}
