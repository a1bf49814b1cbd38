/* llm-judge: decide whether the record's run has solved its task. */
#include "base/text.h"
#include "check/verdict.h"
#include "llm/chat.h"
#include "llm/task/evidence.h"
#include "llm/task/verdict.h"
#include "ops/model-options.h"
#include "ops/registry.h"
#include "tool/tool.h"

static struct endpoint endpoint;
static bool no_model, trust_check, verbose;

static const struct cli_option options[] = {
	{ "no-model", 0, NULL, "let the run's exit status decide alone", .flag = &no_model },
	{ "trust-check", 0, NULL, "the same, if the run was a check", .flag = &trust_check },
	{ "verbose", 'v', NULL, "also say the verdict on stderr", .flag = &verbose },
	{ 0 },
};

static jv
prompt_values(const struct question *question, jv record, int shrink_level)
{
	jv values = evidence_values(record, shrink_level);
	BUF_AUTO struct buf made = { 0 };
	jv patch = json_at(record, "solution.patch");
	JSON_AUTO jv seen = jv_object();
	bool ran_program =
	    json_equal(json_at(record, "result.command"), json_at(record, "solution.command"));

	(void)question;
	evidence_set_input(&values, record, ran_program ? "" : json_string(values, "command"),
	    json_string(record, "solution.file"), shrink_level);
	evidence_set(
	    &values, "patch", json_string(patch, ""), json_length(patch), 64000 >> shrink_level);
	json_set(&values, "summary", json_text(json_string(record, "result.check.summary")));
	json_set(&values, "passed_before", jv_bool(record_passed_before(record)));
	evidence_files(&made, json_at(record, "entries"), "", &seen);
	evidence_set(&values, "files", made.data, made.len, 4000 >> shrink_level);
	return values;
}

static int
ask_model(jv *record, jv *verdict, struct error *err)
{
	static const struct question question = { "judge", prompt_values };
	REPLY_AUTO struct reply reply = REPLY_EMPTY;

	if (text_is_blank(json_string(*record, "task")))
		return fail(err, "missing_field", "the record has no 'task' to judge the run by");
	if (chat_ask(&endpoint, &question, record, &reply, err) < 0)
		return -1;
	json_replace(verdict, model_flags.dry_run ? jv_null() : verdict_of_reply(&reply));
	return 0;
}

static int
work(jv *record, struct error *err)
{
	JSON_AUTO jv verdict = jv_null();

	json_delete(record, "verdict");
	if (record_validate_attempt(*record, err) < 0)
		return -1;
	if (!json_has(*record, "result.exit_code") &&
	    (json_has(*record, "result") || !json_has(*record, "solution.patch")))
		return fail(err, "missing_field",
		    "the record has no 'result' with an 'exit_code'; pipe it through sbx-exec first");

	bool checked = json_has(record_own_check(*record), "") || json_has(*record, "result.check");
	bool decided = no_model ||
	    (trust_check && checked && json_has(*record, "result") &&
	        !record_passed_before(*record));

	if (decided || !record_run_passed(*record) || verdict_patch_is_empty(*record))
		verdict = verdict_of_run(*record);
	else if (ask_model(record, &verdict, err) < 0)
		return -1;
	if (!json_has(verdict, ""))
		return 0;
	json_set(&verdict, "apart", jv_copy(json_at(*record, "result.check.apart")));
	if (verbose)
		say("%s: %s", json_string(verdict, "decision"),
		    json_string(verdict, "explanation"));
	json_set(record, "verdict", jv_copy(verdict));
	return !record_verdict_is_finish(*record);
}

static int
start(struct error *err)
{
	if (endpoint_start(&endpoint, &model_flags, err) < 0)
		return -1;
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "llm-judge",
		.summary =
		    "Decide whether the record's run solved its task: status 0 for finish, 1 for retry.",
		.options = { options, model_options }, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
