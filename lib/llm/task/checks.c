/* What the model is told of the suite and the cases.  Of hidden ones, it learns only that they
 * exist. */
#include <string.h>

#include "base/text.h"
#include "check/cases.h"
#include "check/secrecy.h"
#include "check/suite.h"
#include "llm/task/attempt.h"
#include "llm/task/evidence.h"

#define TESTS_ROOM 16000
#define EXAMPLES_SHOWN 3
#define EXAMPLE_ROOM 1000 /* for an input or an answer; a larger case is passed over */
#define EXAMPLES_TRIED 50

bool
checks_have_hidden_suite(const struct generate_flags *flags)
{
	for (size_t i = 0; i < flags->hidden.count; i++)
		if (!secrecy_holds_cases(flags->hidden.at[i]))
			return true;
	return false;
}

/* A suite of several files shows each source file under its name, and none of its data. */
static void
add_suite(struct buf *out, const struct language *language, jv record)
{
	JSON_AUTO jv files = suite_files(record);

	buf_add_string(out, json_string(record, "sbx_tests.script"));
	JSON_EACH (file, files) {
		const char *path = json_string(file.value, "path");

		if (strcmp(path, json_string(record, "sbx_tests.file")) == 0)
			buf_add_string(out, json_string(file.value, "text"));
		else if (language_is_tag(language, path))
			buf_format(out, "%s--- %s ---\n%s", out->len ? "\n" : "", path,
			    json_string(file.value, "text"));
	}
}

int
checks_read_suite(const struct generate_flags *flags, jv *text, struct error *err)
{
	LANGUAGE_AUTO struct language language = { 0 };
	JSON_AUTO jv record = jv_object();
	BUF_AUTO struct buf suite = { 0 };

	if (suite_find_language(flags->language, flags->tests, &language, err) < 0 ||
	    suite_install_path(&record, &language, flags->tests, &flags->hidden, "", err) < 0)
		return -1;
	add_suite(&suite, &language, record);
	json_replace(text, json_bytes(suite.data, suite.len));
	return 0;
}

/* Appends the text within the tag.  Returns false if it is absent, too large or not text. */
static bool
add_case_text(struct buf *out, const char *tag, const struct case_text *text)
{
	CASE_READER_AUTO struct case_reader reader = { .fd = -1 };
	BUF_AUTO struct buf bytes = { 0 };
	struct error ignored;

	if (text->path ? case_open(text, &reader, &ignored) < 0
	               : !text->bytes || text->len > EXAMPLE_ROOM)
		return false;
	buf_add(&bytes, text->path ? "" : text->bytes, text->path ? 0 : text->len);
	while (text->path && bytes.len <= EXAMPLE_ROOM && case_read(&reader, &bytes) > 0)
		continue;
	if (bytes.len > EXAMPLE_ROOM || text_valid_len(bytes.data, strlen(bytes.data)) < bytes.len)
		return false;
	buf_format(out, "<%s>\n%s%s</%s>\n", tag, bytes.data,
	    !bytes.len || bytes.data[bytes.len - 1] == '\n' ? "" : "\n", tag);
	return true;
}

static void
add_examples(struct buf *out, const struct cases *cases)
{
	for (size_t i = 0, shown = 0, tried = 0;
	     i < cases->count && shown < EXAMPLES_SHOWN && tried < EXAMPLES_TRIED; i++) {
		size_t start = out->len;

		if (cases->at[i].hidden)
			continue;
		tried++;
		if (add_case_text(out, "input", &cases->at[i].input) &&
		    add_case_text(out, "output", &cases->at[i].answer))
			shown++;
		else
			buf_resize(out, start);
	}
}

static int
find_cases(const struct generate_flags *flags, jv record, struct cases *cases, struct error *err)
{
	if (flags->cases)
		return cases_add_directory(cases, flags->cases, false, &flags->hidden, err);
	if (flags->check || flags->write_tests || suite_is_check(record) ||
	    !json_has(record, "exec.cases"))
		return 0;
	return record_validate_exec(record, err) < 0
	    ? -1
	    : cases_add_listed(cases, json_at(record, "exec.cases"), err);
}

int
checks_gather(struct attempt *attempt, jv record, struct error *err)
{
	const struct generate_flags *flags = attempt->flags;
	CASES_AUTO struct cases cases = { .has_checker = true };
	BUF_AUTO struct buf tests = { 0 }, examples = { 0 };
	/* Under --check or --cases, the record's suite decides nothing. */
	bool has_suite = !flags->check && !flags->cases && json_has(record, "sbx_tests");
	bool hidden_suite =
	    checks_have_hidden_suite(flags) || (has_suite && suite_is_hidden(record));
	bool hidden = hidden_suite || flags->hidden.count, has_cases = false;

	if (find_cases(flags, record, &cases, err) < 0)
		return -1;
	if (has_suite && !suite_is_hidden(record))
		add_suite(&tests, &attempt->language, record);
	add_examples(&examples, &cases);
	for (size_t i = 0; i < cases.count; i++)
		hidden |= cases.at[i].hidden;
	for (size_t i = 0; i < flags->hidden.count; i++)
		has_cases |= secrecy_holds_cases(flags->hidden.at[i]);
	has_cases |= cases.count > 0;
	json_replace(&attempt->checks,
	    json_object("tests", json_bytes(tests.data, tests.len), "examples",
	        json_bytes(examples.data, examples.len), "cases", jv_bool(has_cases), "hidden",
	        jv_bool(hidden), "imported", jv_bool(!has_cases && (has_suite || hidden_suite))));
	return 0;
}

void
checks_values(const struct attempt *attempt, int shrink_level, jv *values)
{
	JSON_EACH_KEY (each, attempt->checks)
		if (json_is(each.value, JSON_STRING))
			evidence_set(values, each.key, json_string(each.value, ""),
			    json_length(each.value), TESTS_ROOM >> shrink_level);
		else
			json_set(values, each.key, jv_copy(each.value));
}
