/* Builds a program once, so that it can be run many times. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "check/verdict.h"
#include "ops/check/check.h"

#define BUILD_TIMEOUT_MS (5 * 60 * 1000)
#define NOT_FOUND 127
#define ERRORS_SHOWN 3000
#define LINE_SHOWN 400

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

bool
check_has_build(const struct check *check)
{
	JSON_AUTO jv build = jv_null(), run = jv_null();

	language_plan(
	    &check->language, check->file ? check->file : "", program_command(check), &build, &run);
	return json_has(build, "");
}

/* A program can exit as a missing command does, so the sandbox is asked. */
static int
require(struct check *check, struct check_box *box, const char *name, const char *package,
    struct error *err)
{
	const char *argv[] = { "/bin/sh", "-c", "command -v \"$1\"", "sh", name };
	JSON_AUTO jv probe = json_strings(&(struct strvec){ argv, COUNT(argv) }),
	             answer = jv_null();

	if (check_run(check, box, probe, BUILD_TIMEOUT_MS, &answer, err) < 0)
		return -1;
	if (result_succeeded(answer) || strcmp(json_string(answer, "status"), "exited") != 0)
		return 0;
	return fail(err, "unsupported", "the sandbox has no '%.200s'; install %s%.200s", name,
	    *package ? "the package " : "it", package);
}

static bool
mentions(jv command, const char *name)
{
	JSON_EACH (word, command)
		if (strstr(json_string(word.value, ""), name))
			return true;
	return false;
}

int
check_require_program(struct check *check, struct check_box *box, jv result, struct error *err)
{
	jv command = json_at(result, "command");
	const char *first = json_string(json_item(command, 0), "");

	if (json_number(result, "exit_code") != NOT_FOUND)
		return 0;
	/* A build may call its compiler through a script. */
	JSON_EACH_KEY (need, json_at(check->language.entry, "needs"))
		if ((json_has(result, "stage") || mentions(command, need.key)) &&
		    require(check, box, need.key, json_string(need.value, ""), err) < 0)
			return -1;
	return strchr(first, '/') ? 0 : require(check, box, first, "", err);
}

/* Returns the line before the first error, which often names its function, or else the start. */
static const char *
skip_warnings(const char *said)
{
	const char *before = said;

	for (const char *line = said; *line;) {
		size_t len = strcspn(line, "\n");
		AUTO_FREE char *copy = xformat("%.*s", (int)len, line);

		if (MENTIONS(copy, "error:", "error[", ": error", "undefined reference"))
			return before;
		before = line;
		line += len + (line[len] == '\n');
	}
	return said;
}

/* Later errors mostly follow from the first.  Some compilers print theirs on stdout. */
static void
add_first_errors(struct buf *summary, jv result)
{
	AUTO_FREE char *both =
	    xformat("%s%s", json_string(result, "stderr"), json_string(result, "stdout"));
	AUTO_FREE char *said = text_trim(both, strlen(both));
	const char *line = strlen(said) > ERRORS_SHOWN ? skip_warnings(said) : said;

	while (*line && summary->len < ERRORS_SHOWN) {
		size_t len = strcspn(line, "\n");

		buf_add_string(summary, "\n");
		buf_add(summary, line, text_valid_len(line, MIN(len, LINE_SHOWN)));
		buf_add_string(summary, len > LINE_SHOWN ? "[...]" : "");
		line += len + (line[len] == '\n');
	}
	buf_add_string(summary, *line ? "\n[... the rest is left out]" : "");
}

int
check_build(struct check *check, struct check_box *box, jv *run, struct error *err)
{
	JSON_AUTO jv build = jv_null(), result = jv_null();

	if (!check->file && !json_has(program_command(check), ""))
		return fail(err, "missing_field",
		    "there is no program; pipe in a record from llm-gen, or give --file");
	(check->kind == CHECK_CASES ? language_plan : language_plan_unbuffered)(
	    &check->language, check->file ? check->file : "", program_command(check), &build, run);
	if (!json_has(build, ""))
		return 0;
	if (check_run(check, box, build, BUILD_TIMEOUT_MS, &result, err) < 0)
		return -1;
	if (result_succeeded(result))
		return 0;
	result_set_stage(&result, STAGE_BUILD);
	if (check_require_program(check, box, result, err) < 0)
		return -1;

	AUTO_FREE char *ending = run_ending(result);
	BUF_AUTO struct buf summary = { 0 };

	if (strcmp(json_string(result, "status"), "exited") == 0)
		buf_add_string(&summary, "the build failed:");
	else
		buf_format(&summary, "the build failed, as the compiler %s", ending);
	add_first_errors(&summary, result);
	/* These figures are for the program alone. */
	json_delete(&result, "cpu_ms");
	json_delete(&result, "peak_bytes");
	check_conclude(check, json_take(&result), false, check->kind == CHECK_CASES, summary.data);
	return 1;
}
