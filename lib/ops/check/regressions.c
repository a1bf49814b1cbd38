/* Requires that a project's tests which passed before a patch still pass after it. */
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "check/suite.h"
#include "ops/check/check.h"

/* In a project, a runner lists here each test that has passed, one a line. */
#define PASSED_LIST "/tmp/.sbx-passed"
#define LIST_ROOM (16 << 20)
#define NAMES_ROOM 1500

/* Adds the listed tests to the keys of *tests, and removes the list. */
static int
take_list(struct check *check, jv *tests, struct error *err)
{
	JSON_AUTO jv item = jv_object();

	if (sbx_get_inline(&check->program.box, PASSED_LIST, &item, &(size_t){ LIST_ROOM }, err) <
	        0 ||
	    box_remove(&check->program.box, PASSED_LIST, false, err) < 0)
		return error_is_about_path(err) ? 0 : -1;
	for (const char *line = json_string(item, "text"); *line;) {
		size_t len = strcspn(line, "\n");
		AUTO_FREE char *name = xformat("%.*s", (int)len, line);

		json_set(tests, name, jv_true());
		line += len + (line[len] == '\n');
	}
	return 0;
}

/* Returns the host's directory of a suite that is one file of the repository, or NULL. */
static char *
neighbourhood(const char *suite)
{
	AUTO_FREE char *place = sbx_place_in(sbx_repo, suite), *copy = xformat("%s", suite);
	struct stat info;

	return place && stat(suite, &info) == 0 && S_ISREG(info.st_mode)
	    ? xformat("%s", dirname(copy))
	    : NULL;
}

/* Runs that directory's tests without touching the record's own result. */
static int
run_neighbours(
    const struct check *check, const char *directory, jv *result, jv *tests, struct error *err)
{
	JSON_AUTO jv record = jv_copy(*check->record);
	struct check aside = *check;

	aside.record = &record;
	if (check_suite(&aside, directory, false, err) < 0)
		return -1;
	json_replace(result, jv_copy(json_at(record, "result")));
	return take_list(&aside, tests, err);
}

static int
note_baseline(struct check *check, const char *directory, jv *tests, struct error *err)
{
	JSON_AUTO jv result = jv_null(), wider = jv_object();
	jv names = jv_array();
	int status = directory ? run_neighbours(check, directory, &result, &wider, err) : 0;
	bool ended = status == 0 && strcmp(json_string(result, "status"), "exited") == 0;

	if (status < 0 && !error_is(err, "invalid_check")) {
		json_release(&names);
		return -1;
	}
	if (directory && !ended)
		say("warning: a patch may break the other tests in '%s' unnoticed: %s", directory,
		    status < 0 ? err->message : "they did not end within --timeout");
	/* These are run again only if they add a test. */
	bool adds = ended && json_length(wider) > json_length(*tests);

	JSON_EACH_KEY (each, adds ? wider : *tests)
		json_push(&names, json_text(each.key));

	AUTO_FREE char *counts =
	    suite_failure_counts(json_string(*check->record, "result.check.summary"));

	record_set_baseline(
	    check->record, "failed", json_count(counts ? strtoll(counts, NULL, 10) : 0));
	record_set_baseline(check->record, "tests", names);
	record_set_baseline(check->record, "neighbours", jv_bool(adds));
	return 0;
}

/* Under --edit-tests, a patch may rename or remove the tests of a file that it edits. */
static bool
is_in_edited_file(jv edited, const char *test)
{
	const char *end = strstr(test, "::");
	AUTO_FREE char *file = xformat("%.*s", end ? (int)(end - test) : 0, test);

	return end && json_has(json_key(edited, file), "");
}

static void
compare(struct check *check, jv tests, jv result)
{
	BUF_AUTO struct buf names = { 0 };
	JSON_AUTO jv edited = record_files_by_path(json_at(*check->record, "sbx_edit.originals"));
	int lost = 0;

	JSON_EACH (each, json_at(*check->record, "sbx_repo.baseline.tests")) {
		const char *test = json_string(each.value, "");

		if (json_has(json_key(tests, test), "") || is_in_edited_file(edited, test))
			continue;
		if (names.len < NAMES_ROOM)
			buf_format(&names, "%s%.200s", lost ? ", " : "", test);
		lost++;
	}
	if (!lost)
		return;

	AUTO_FREE char *summary = xformat(
	    "%d test%s passed before the patch, and no longer %s: %s%s", lost, lost == 1 ? "" : "s",
	    lost == 1 ? "does" : "do", names.data, names.len < NAMES_ROOM ? "" : ", ...");

	check_conclude(check, jv_copy(result), false, false, summary);
}

/* This can be so only under --edit-tests. */
static bool
has_edited_tests(jv record, const char *suite)
{
	AUTO_FREE char *place = check_place_of(suite);

	JSON_EACH (file, json_at(record, "sbx_edit.originals")) {
		const char *path = json_string(file.value, "path");

		if (record_file_exists(file.value) && MENTIONS(path, "test", "spec") &&
		    (strcmp(place, ".") == 0 || sbx_path_beneath(path, place)))
			return true;
	}
	return false;
}

/* A suite also passes if the patch has made its failing tests skip, or vanish. */
static void
require_mended(struct check *check, const char *suite, jv tests)
{
	jv baseline = json_at(*check->record, "sbx_repo.baseline");
	JSON_AUTO jv mended = jv_copy(tests);

	JSON_EACH (each, json_at(baseline, "tests"))
		json_delete(&mended, json_string(each.value, ""));
	if (json_length(mended) >= json_number(baseline, "failed") ||
	    has_edited_tests(*check->record, suite))
		return;
	record_fail_run(check->record,
	    "a test that failed before the patch is now skipped or gone, and it must pass");
}

int
check_regressions(struct check *check, const char *suite, struct error *err)
{
	AUTO_FREE char *directory = neighbourhood(suite);
	JSON_AUTO jv tests = jv_object(), result = jv_copy(json_at(*check->record, "result"));
	jv baseline = json_at(*check->record, "sbx_repo.baseline");

	if (take_list(check, &tests, err) < 0)
		return -1;
	if (check->flags->baseline)
		return note_baseline(check, directory, &tests, err);
	if (record_run_passed(*check->record))
		require_mended(check, suite, tests);
	if (!record_run_passed(*check->record))
		return 0;
	if (directory && json_equal(json_at(baseline, "neighbours"), jv_true()) &&
	    run_neighbours(check, directory, &result, &tests, err) < 0)
		return -1;
	compare(check, tests, result);
	return 0;
}
