/* Chooses a record's check, and runs its parts in order until one fails. */
#include "ops/check/check.h"

#include <string.h>

#include "base/interrupt.h"
#include "check/suite.h"
#include "check/verdict.h"
#include "tool/batch/halt.h"

void
check_conclude(struct check *check, jv result, bool passed, bool apart, const char *summary)
{
	check->apart &= apart && !check->flags->exposed;
	json_set(&result, "check",
	    json_object("passed", jv_bool(passed), "apart", jv_bool(check->apart), "summary",
	        json_text(summary)));
	json_set(check->record, "result", result);
}

static bool
has_failed(const struct check *check)
{
	return json_has(*check->record, "result") && !record_run_passed(*check->record);
}

static enum check_kind
choose_kind(const struct check_flags *flags, jv record)
{
	if (flags->exec.line || flags->tests || flags->cases)
		return flags->exec.line ? CHECK_COMMAND : flags->tests ? CHECK_SUITE : CHECK_CASES;
	if (suite_is_check(record))
		return CHECK_SUITE;
	if (json_has(record, "exec.cases"))
		return CHECK_CASES;
	return json_has(record_own_check(record), "") ? CHECK_COMMAND : CHECK_NONE;
}

/* These options would otherwise be ignored. */
static int
require_cases(const struct check *check, struct error *err)
{
	const struct check_flags *flags = check->flags;
	const char *option = flags->compare ? "compare"
	    : flags->checker                ? "checker"
	    : flags->cpu_ms                 ? "cpu"
	    : flags->fail_fast              ? "fail-fast"
	                                    : NULL;

	if (option && check->kind != CHECK_CASES && !flags->hidden_cases.count)
		return fail(err, "usage", "--%s is for cases; add --cases DIR", option);
	return 0;
}

static const char *
first_string(const char *flag, jv record, const char *const *paths)
{
	for (; !flag && *paths; paths++)
		flag = json_has(record, *paths) ? json_string(record, *paths) : NULL;
	return flag;
}

static int
find_program(struct check *check, struct error *err)
{
	static const char *const files[] = { "solution.file", "file", "sbx_tests.program", NULL },
	                         *const languages[] = { "solution.language", "language", NULL };
	const struct check_flags *flags = check->flags;
	const char *language = flags->file
	    ? flags->language
	    : first_string(flags->language, *check->record, languages);

	const char *suite = flags->tests ? flags->tests
	    : flags->hidden_suites.count ? flags->hidden_suites.at[0]
	                                 : NULL;

	check->file = first_string(flags->file, *check->record, files);
	check->is_patch = sbx_repo || json_has(*check->record, "sbx_edit");
	if (check->is_patch && suite)
		return suite_find_language(language, suite, &check->language, err);
	if (language_find(language, check->file, &check->language, err) < 0)
		return -1;
	if (!check->file && language)
		check->file = json_string(check->language.entry, "file");
	return 0;
}

/* Such a file may be a tool or an answer that the check relies on, and the user has it nowhere. */
static int
refuse_overwriting(struct check *check, struct error *err)
{
	const char *path;
	int found = sbx_repo && check_box_is_clean(check, &check->program)
	    ? sbx_find_overwritten(&check->program.box, *check->record, &path, err)
	    : 0;

	if (found <= 0)
		return found;

	AUTO_FREE char *summary = xformat(
	    "nothing was run, because the patch creates '%.800s' over a file that the sandbox "
	    "supplies; delete it from the patch",
	    path);

	check_conclude(check,
	    json_object("status", json_text("exited"), "exit_code", json_count(1), "stdout",
	        json_text(""), "stderr", json_text("")),
	    false, false, summary);
	return 1;
}

/* Returns 0, or 1 after concluding that the check has failed, or -1. */
static int
open_program_box(struct check *check, struct error *err)
{
	struct check_box *box = &check->program;

	box->live = check->flags->reuse;
	if ((box->live ? sbx_find(*check->record, &box->box, err)
	               : check_box_create(check, box, FOR_PROGRAM, err)) < 0)
		return -1;

	int status = refuse_overwriting(check, err);

	return status ? status : check_box_fill(check, box, err);
}

/* A program that nobody put there would fail every test, as if it were wrong. */
static int
require_program(struct check *check, struct error *err)
{
	if (!check->file || check->is_patch || check->kind == CHECK_COMMAND ||
	    (!check->flags->file && json_has(*check->record, "solution.command")) ||
	    json_has(record_file_text(*check->record, check->file), "") ||
	    sbx_require_path(&check->program.box, check->file, err) == 0)
		return 0;
	if (!error_is_about_path(err))
		return -1;
	return fail(err, "file_not_found",
	    "the program '%.500s' is not in the sandbox; --put it, or name another with --file",
	    check->file);
}

static int
run_command(struct check *check, struct error *err)
{
	if (sbx_exec(&check->program.box, check->record, &check->flags->exec, err) < 0)
		return -1;
	check_conclude(check, jv_copy(json_at(*check->record, "result")),
	    record_run_passed(*check->record), false, NULL);
	return 0;
}

/* With no check at all, the program is built and run, and its exit status decides. */
static int
run_program(struct check *check, struct error *err)
{
	JSON_AUTO jv run = jv_null(), job = jv_copy(*check->record);
	int status = check_build(check, &check->program, &run, err);
	jv exec = jv_copy(json_at(job, "exec"));

	json_set(&exec, "command", json_take(&run));
	json_set(&job, "exec", exec);
	if (status != 0 || sbx_exec(&check->program.box, &job, &check->flags->exec, err) < 0)
		return status > 0 ? 0 : -1;
	json_set(check->record, "result", jv_copy(json_at(job, "result")));
	return 0;
}

static int
run_first_part(struct check *check, struct error *err)
{
	const char *tests = check->flags->tests;
	bool hidden = !tests && suite_is_hidden(*check->record);

	switch (check->kind) {
	case CHECK_COMMAND:
		return run_command(check, err);
	case CHECK_SUITE:
		if (check_suite(check, tests, hidden, err) < 0)
			return -1;
		return check->is_patch && tests ? check_regressions(check, tests, err) : 0;
	case CHECK_CASES:
		return check_cases(check, err);
	default:
		return check->flags->hidden.count ? 0 : run_program(check, err);
	}
}

static int
run_parts(struct check *check, struct error *err)
{
	const struct check_flags *flags = check->flags;
	struct sbx box = check->program.box;
	JSON_AUTO jv outputs = jv_null();

	if (sbx_note_outputs(&box, &flags->outputs, &outputs, err) < 0 ||
	    run_first_part(check, err) < 0 ||
	    sbx_require_outputs(flags->reuse ? &box : &check->program.box, check->record,
	        &flags->outputs, outputs, err) < 0)
		return -1;
	if (check->kind != CHECK_CASES && flags->hidden_cases.count && !has_failed(check) &&
	    check_cases(check, err) < 0)
		return -1;
	for (size_t i = 0; i < flags->hidden_suites.count && !has_failed(check); i++)
		if (check_suite(check, flags->hidden_suites.at[i], true, err) < 0)
			return -1;
	return 0;
}

static int
validate(const struct check *check, struct error *err)
{
	jv record = *check->record;

	if (record_validate_attempt(record, err) < 0 || record_validate_exec(record, err) < 0 ||
	    record_validate_files(record, err) < 0 || require_cases(check, err) < 0)
		return -1;
	if (check->kind != CHECK_COMMAND)
		return 0;
	return check->flags->exec.line || record_validate_own_check(record, err) == 0
	    ? sbx_exec_check(record, &check->flags->exec, err)
	    : -1;
}

static void
check_release(struct check *check)
{
	check_box_close(&check->program);
	language_release(&check->language);
}

int
check_record(const struct check_flags *flags, jv *record, struct error *err)
{
	__attribute__((cleanup(check_release))) struct check check = { flags, record,
		choose_kind(flags, *record), .apart = true };

	record_drop_run(record);
	if (validate(&check, err) < 0 || find_program(&check, err) < 0)
		return -1;
	if (flags->baseline && check.kind == CHECK_NONE && !flags->hidden.count)
		return 0;
	if (halt_refuses(record))
		return STATUS_FAILED;
	if (flags->baseline)
		record_drop_baseline(record);

	int status = open_program_box(&check, err);

	if (status == 0)
		status = require_program(&check, err) < 0 ? -1 : run_parts(&check, err);
	if (interrupt_pending())
		status = fail_for_now(err, "interrupted", "the check was cut short");
	if (status < 0) {
		/* The result of an earlier part must not pass for that of the whole check. */
		record_drop_run(record);
		return -1;
	}

	if (flags->baseline) {
		record_set_baseline(record, "passed", jv_bool(record_run_passed(*record)));
		return 0;
	}

	jv verdict = verdict_of_run(*record);

	json_set(&verdict, "apart", jv_bool(json_equal(json_at(verdict, "apart"), jv_true())));
	json_set(record, "verdict", verdict);
	return !record_verdict_is_finish(*record);
}

int
check_stage(jv *record, struct error *err)
{
	JSON_AUTO jv bare = jv_object();
	struct sbx box;

	if (sbx_find(*record, &box, err) < 0 ||
	    sbx_put_clean(&box, &bare, &(struct strvec){ 0 }, jv_null(), err) < 0)
		return -1;
	json_set(record, "written", jv_copy(json_at(bare, "written")));
	return 0;
}
