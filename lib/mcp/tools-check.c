/* check_program: copies a program out of the sandbox, and has sbx-check judge it in new ones. */
#include <string.h>

#include "base/text.h"
#include "check/suite.h"
#include "mcp/helper.h"
#include "mcp/tools.h"
#include "record/record.h"
#include "sandbox/names.h"

#define COPY_LIMIT (16 << 20)

/* Returns the file's place in a new workdir.  A file from elsewhere keeps only its last name. */
static char *
place_of(const struct mcp_job *job, const char *path)
{
	AUTO_FREE char *plain = sbx_plain_path(path);
	const char *within =
	    *plain == '/' ? sbx_path_beneath(plain, json_string(job->handle, "workdir")) : plain;

	return within && !strstr(within, "../") ? xformat("%s", within) : sbx_copy_name(plain);
}

/* A file that took the place of another, or had a byte replaced, would change the verdict. */
static int
copy_file(struct mcp_job *job, const char *path, jv *files, size_t *total, struct error *err)
{
	AUTO_FREE char *place = place_of(job, path);
	BUF_AUTO struct buf bytes = { 0 };

	if (mcp_fetch(job, path, &bytes, err) < 0)
		return -1;
	if ((*total += bytes.len) > COPY_LIMIT)
		return fail(err, "too_large", "the program's files pass the limit of 16 MiB");

	JSON_AUTO jv entry = record_file_entry(place, &bytes, 0644);

	JSON_EACH (earlier, *files)
		if (strcmp(json_string(earlier.value, "path"), place) == 0)
			return json_equal(earlier.value, entry)
			    ? 0
			    : fail(err, "usage",
			          "two files would both be '%.800s'; put them in the working directory",
			          place);
	json_push(files, json_take(&entry));
	return 0;
}

static int
add_suite(struct mcp_job *job, const char *program, jv *record, struct error *err)
{
	const char *path = json_string(job->arguments, "tests");
	AUTO_FREE char *place = place_of(job, path);
	LANGUAGE_AUTO struct language language = { 0 };
	BUF_AUTO struct buf text = { 0 };

	if (language_find(NULL, program, &language, err) < 0)
		return -1;
	if (suite_require_runner(&language, err) < 0)
		return fail(
		    err, err->code, "'tests' cannot be run for %s; give 'cases'", language.name);
	if (strcmp(basename(place), basename(program)) == 0)
		return fail(
		    err, "usage", "the tests and the program need files of different names");
	if (mcp_fetch(job, path, &text, err) < 0)
		return -1;
	if (text_valid_len(text.data, text.len) < text.len)
		return fail(err, "usage", "the tests must be in UTF-8");
	return suite_install(record, &language, place, &text, program, err);
}

static int
make_record(struct mcp_job *job, jv *record, struct error *err)
{
	jv arguments = job->arguments;
	AUTO_FREE char *program = place_of(job, json_string(arguments, "path"));
	JSON_AUTO jv files = jv_array();
	size_t total = 0;

	if (json_has(arguments, "tests") == json_has(arguments, "cases"))
		return fail(err, "usage", "give either 'cases' or 'tests'");
	if (json_has(arguments, "tolerance") && json_has(arguments, "tests"))
		return fail(err, "usage", "'tolerance' is only for 'cases'");
	JSON_EACH (path, json_at(arguments, "other_files"))
		if (copy_file(job, json_string(path.value, ""), &files, &total, err) < 0)
			return -1;
	if (copy_file(job, json_string(arguments, "path"), &files, &total, err) < 0)
		return -1;
	json_set(record, "files", json_take(&files));
	if (json_has(arguments, "tests") && add_suite(job, program, record, err) < 0)
		return -1;

	jv exec = jv_copy(json_at(*record, "exec"));

	json_set(&exec, "cases", mcp_job_argument(job, "cases"));
	json_set(&exec, "compare", mcp_job_argument(job, "tolerance"));
	json_set(&exec, "timeout", mcp_job_argument(job, "timeout"));
	json_set(record, "exec", exec);
	json_set(record, "file", json_text(program));
	return 0;
}

/* The verdict describes only the first case that failed. */
static void
add_failed_cases(struct mcp_content *content, jv cases)
{
	BUF_AUTO struct buf list = { 0 };
	int failed = 0;

	JSON_EACH (each, cases) {
		const char *status = json_string(each.value, "status");

		if (strcmp(status, "passed") != 0 && ++failed <= 20)
			buf_format(
			    &list, "%s%d (%s)", list.len ? ", " : "", each.index + 1, status);
	}
	if (failed > 1)
		mcp_add_note(content, "failed cases: %s%s", list.data, failed > 20 ? ", ..." : "");
}

int
mcp_check_program(struct mcp_job *job, struct error *err)
{
	struct mcp_content *content = &job->content;
	JSON_AUTO jv record = jv_object();

	if (make_record(job, &record, err) < 0 ||
	    mcp_run_tool("sbx-check", &job->settings->check_options, true, &record, err) < 0)
		return -1;
	content->failed = !record_verdict_is_finish(record);
	buf_add_string(&content->text, content->failed ? "FAILED\n" : "PASSED\n");
	mcp_add_output(content, NULL, json_at(record, "verdict.explanation"));
	add_failed_cases(content, json_at(record, "result.cases"));
	if (content->failed && json_has(job->arguments, "tests"))
		mcp_add_output(content, "report", json_at(record, "result.stdout"));
	return 0;
}
