#include "llm/task/generate.h"

#include <string.h>

#include "base/text.h"
#include "check/suite.h"
#include "lang/packages.h"
#include "lang/toolchain.h"
#include "llm/answer/solution.h"
#include "llm/task/attempt.h"
#include "llm/task/evidence.h"
#include "llm/task/packages.h"

/* Marks the solution itself as working, because a reply without code would replace the verdict. */
static void
begin_follow_up(jv *record)
{
	jv solution = jv_copy(json_at(*record, "solution"));

	if (json_has(solution, "")) {
		json_set(&solution, "worked", jv_true());
		json_delete(&solution, "repeats");
	}
	json_set(record, "solution", solution);
	json_delete(record, "sbx_tried");
	record_drop_run(record);
}

static int
choose_suite(const struct attempt *attempt, jv *record, struct error *err)
{
	const struct generate_flags *flags = attempt->flags;
	const char *tested = json_string(*record, "sbx_tests.program");

	if (flags->tests)
		return suite_install_path(
		    record, &attempt->language, flags->tests, &flags->hidden, attempt->file, err);
	if (json_has(*record, "sbx_tests.file") && *tested && !flags->check && !flags->cases &&
	    !flags->write_tests && strcmp(tested, attempt->file) != 0)
		return fail(err, "usage",
		    "the record's suite tests '%.200s', not '%.200s'; give --tests or --check for the new file",
		    tested, attempt->file);
	return 0;
}

static int
prepare(struct attempt *attempt, jv *record, struct error *err)
{
	if (record_validate_attempt(*record, err) < 0)
		return -1;
	if (!attempt->flags->check && !attempt->flags->tests && !attempt->flags->write_tests &&
	    record_validate_own_check(*record, err) < 0)
		return -1;
	if (record_verdict_is_finish(*record))
		begin_follow_up(record);
	if (text_is_blank(json_string(*record, "task")))
		return fail(
		    err, "missing_field", "there is no task; give TASK, or 'task' in the record");
	if (attempt_choose_target(attempt, *record, err) < 0)
		return -1;
	if (attempt->flags->install &&
	    (packages_require(&attempt->language, err) < 0 || packages_validate(*record, err) < 0))
		return -1;
	return choose_suite(attempt, record, err);
}

static int
look_at_files(struct attempt *attempt, jv record, struct error *err)
{
	const struct strvec *peeks = &attempt->flags->peeks;

	for (size_t i = 0; i < peeks->count; i++)
		if (evidence_peek(&attempt->peeks, record, peeks->at[i], err) < 0)
			return -1;
	if (checks_gather(attempt, record, err) < 0)
		return -1;
	return briefing_gather(&attempt->briefing, record, attempt->file, err);
}

static int
extract(const struct attempt *attempt, const struct reply *reply, jv record, jv *solution,
    struct buf *program, struct error *err)
{
	/* A suite is the block that defines tests, not the one that defines what the task names. */
	const char *task = attempt->flags->write_tests ? NULL : json_string(record, "task");

	if (reply->cut_off)
		error_set(
		    err, "reply_cut_off", "the reply was cut off before its end; see --max-tokens");
	else if (reply->refusal.len)
		error_set(err, "no_code", "the model refused: %.500s", reply->refusal.data);
	else if (solution_extract(
	             reply_text(reply), task, &attempt->language, solution, program, err) == 0)
		return 0;
	err->retryable = true;
	return -1;
}

static int
take_packages(
    const struct attempt *attempt, const struct reply *reply, jv *record, struct error *err)
{
	int added = install_take_names(&attempt->language, reply_text(reply), false, record, err);

	/* With a new package, the same program is no repetition. */
	if (added > 0)
		json_delete(record, "sbx_tried");
	return added < 0 ? -1 : 0;
}

int
generate(struct endpoint *endpoint, const struct generate_flags *flags, jv *record,
    struct buf *program, struct error *err)
{
	ATTEMPT_AUTO struct attempt attempt = { { flags->write_tests ? "tests" : "solve",
		                                    attempt_prompt_values },
		flags, .briefing = { &flags->sandbox, jv_null() }, .checks = jv_null() };
	REPLY_AUTO struct reply reply = REPLY_EMPTY;
	JSON_AUTO jv solution = jv_null();

	if (flags->install && !flags->write_tests)
		attempt.question.schema = "solve-install";
	if (prepare(&attempt, record, err) < 0 || look_at_files(&attempt, *record, err) < 0 ||
	    chat_ask(endpoint, &attempt.question, record, &reply, err) < 0)
		return -1;
	if (endpoint->flags->dry_run)
		return 0;
	if (!flags->write_tests)
		json_set(record, "attempt", jv_number(json_number(*record, "attempt") + 1));
	if (extract(&attempt, &reply, *record, &solution, program, err) < 0)
		return -1;
	record_drop_run(record);
	json_delete(record, "written");
	if (flags->write_tests)
		return attempt_store_suite(&attempt, program, record, err);
	if (flags->install && take_packages(&attempt, &reply, record, err) < 0)
		return -1;
	attempt_store_solution(&attempt, json_take(&solution), program, record);
	return 0;
}

static int
list_programs(const struct generate_flags *flags, jv *record, struct buf *lines, struct error *err)
{
	ATTEMPT_AUTO struct attempt attempt = {
		.flags = flags, .briefing = { &flags->sandbox, jv_null() }, .checks = jv_null()
	};
	BUF_AUTO struct buf check = { 0 };

	if (prepare(&attempt, record, err) < 0)
		return -1;
	if (!flags->write_tests && !suite_is_check(*record))
		attempt_add_check(&check, &attempt, *record);
	toolchain_list(lines, &attempt.language, check.len ? check.data : NULL);
	if (flags->tests || flags->write_tests || checks_have_hidden_suite(flags))
		suite_list_needs(lines, &attempt.language);
	return 0;
}

static int
list_test_runner(const struct generate_flags *flags, struct buf *lines, struct error *err)
{
	LANGUAGE_AUTO struct language language = { 0 };

	if (!flags->tests && !checks_have_hidden_suite(flags))
		return 0;
	if (suite_find_language(flags->language, flags->tests ? flags->tests : flags->hidden.at[0],
	        &language, err) < 0)
		return -1;
	suite_list_needs(lines, &language);
	return 0;
}

static int
list_installer(const struct generate_flags *flags, struct buf *lines, struct error *err)
{
	LANGUAGE_AUTO struct language language = { 0 };

	if (language_find_entry(flags->language, flags->file, &language, err) < 0)
		return -1;
	packages_list_needs(lines, &language);
	return 0;
}

int
generate_needs(const struct generate_flags *flags, bool edits, jv *record, struct buf *lines,
    struct error *err)
{
	if ((edits ? list_test_runner(flags, lines, err)
	           : list_programs(flags, record, lines, err)) < 0)
		return -1;
	if (flags->install && list_installer(flags, lines, err) < 0)
		return -1;
	if (json_has(record_own_check(*record), "") || json_has(*record, "exec.cases") ||
	    suite_is_check(*record))
		buf_add_string(lines, "check\n");
	return 0;
}
