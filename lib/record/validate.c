#include <string.h>

#include "base/text.h"
#include "record/record.h"

#define RECORD_VERSION 1 /* A record without "sbx_version" has this version. */

int
record_validate(jv record, struct error *err)
{
	if (!json_is(record, JSON_OBJECT))
		return fail(err, "invalid_record", "a record must be a JSON object, not %s%s",
		    jv_kind_name(jv_get_kind(record)),
		    json_is(record, JSON_ARRAY) ? "; split it with jq -c '.[]'" : "");
	if (json_number(record, "sbx_version") > RECORD_VERSION)
		return fail(err, "invalid_record", "the record's 'sbx_version' needs a newer sbx");
	return 0;
}

int
record_validate_task(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "task", JSON_STRING },
		{ "result", JSON_OBJECT }, { 0 } };

	return json_expect_fields(record, fields, "", err);
}

int
record_validate_attempt(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "language", JSON_NAME },
		{ "file", JSON_NAME }, { "attempt", JSON_NUMBER }, { "files", JSON_ARRAY },
		{ "context", JSON_ARRAY }, { "usage", JSON_OBJECT }, { "solution", JSON_OBJECT },
		{ "solution.imports", JSON_STRING }, { "solution.code", JSON_STRING },
		{ "solution.file", JSON_NAME }, { "solution.language", JSON_NAME },
		{ "result.status", JSON_STRING }, { "result.exit_code", JSON_NUMBER },
		{ "result.stdout", JSON_STRING }, { "result.stderr", JSON_STRING },
		{ "exec.stdin", JSON_STRING }, { "verdict", JSON_OBJECT },
		{ "verdict.explanation", JSON_STRING }, { "sbx_tests", JSON_OBJECT },
		{ "sbx_tests.file", JSON_NAME }, { "sbx_tests.program", JSON_NAME },
		{ "sbx_tests.script", JSON_STRING }, { "sbx_tests.hidden", JSON_BOOL }, { 0 } };

	if (record_validate_task(record, err) < 0 ||
	    json_expect_fields(record, fields, "", err) < 0 ||
	    json_expect_each(json_at(record, "files"), JSON_OBJECT, "files", err) < 0)
		return -1;
	return json_expect_each(json_at(record, "context"), JSON_OBJECT, "context", err);
}

int
record_validate_exec(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "command", JSON_NAME | JSON_ARRAY },
		{ "code", JSON_STRING }, { "stdin", JSON_STRING }, { "env", JSON_OBJECT },
		{ "cwd", JSON_NAME }, { "timeout", JSON_NUMBER | JSON_NAME },
		{ "cases", JSON_ARRAY }, { "compare", JSON_NUMBER | JSON_NAME },
		{ "cpu", JSON_NUMBER | JSON_NAME }, { 0 } };
	jv exec = json_at(record, "exec"), env = json_at(exec, "env");

	if (!json_has(record, "exec"))
		return 0;
	if (json_expect(exec, JSON_NAME | JSON_ARRAY | JSON_OBJECT, "exec", err) < 0 ||
	    json_expect_only(exec, fields, "exec", err) < 0 ||
	    json_expect_each(env, JSON_NAME, "exec.env", err) < 0)
		return -1;
	JSON_EACH_KEY (each, env)
		if (!*each.key || strchr(each.key, '='))
			return fail(err, "invalid_record",
			    "'%.200s' in 'exec.env' is no variable name", each.key);
	if (record_timeout_ms(record, 0) < 0)
		return fail(err, "invalid_record",
		    "'exec.timeout' must be seconds above zero, or a duration such as \"20m\"");
	return 0;
}

int
record_validate_command(jv record, const char *path, struct error *err)
{
	jv command = json_at(record, path);

	if (json_expect(command, JSON_NAME | JSON_ARRAY, path, err) < 0 ||
	    json_expect_each(command, JSON_NAME, path, err) < 0)
		return -1;
	if (json_is(command, JSON_ARRAY) && json_length(command) == 0)
		return fail(err, "invalid_record", "'%s' is empty", path);
	return 0;
}

int
record_validate_own_check(jv record, struct error *err)
{
	jv command = record_own_check(record);

	if (json_is(command, JSON_STRING) && text_is_blank(json_string(command, "")))
		return fail(err, "invalid_record",
		    "the command in 'exec' is empty, so every program would pass it");
	return 0;
}

static int
validate_file(jv file, const char *list, int index, struct error *err)
{
	static const struct json_field fields[] = { { "path", JSON_NAME }, { "text", JSON_STRING },
		{ "base64", JSON_NAME }, { "mode", JSON_NAME }, { 0 } };
	AUTO_FREE char *what = xformat("%s[%d]", list, index);
	jv given_mode = json_at(file, "mode");
	const char *mode = json_string(given_mode, "");

	if (json_expect(file, JSON_OBJECT, what, err) < 0 ||
	    json_expect_only(file, fields, what, err) < 0)
		return -1;
	if (!json_has(file, "path") || json_has(file, "text") == json_has(file, "base64"))
		return fail(err, "invalid_record",
		    "'%s' needs 'path', and one of 'text' and 'base64'", what);
	if (json_has(given_mode, "") &&
	    (!*mode || strlen(mode) > 4 || mode[strspn(mode, "01234567")]))
		return fail(
		    err, "invalid_record", "'%s.mode' must be octal, such as \"755\"", what);
	return 0;
}

int
record_validate_files(jv record, struct error *err)
{
	jv files = json_at(record, "files");

	if (json_has(record, "files") && json_expect(files, JSON_ARRAY, "files", err) < 0)
		return -1;
	JSON_EACH (file, files)
		if (validate_file(file.value, "files", file.index, err) < 0)
			return -1;
	return 0;
}

int
record_validate_originals(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "sbx_edit", JSON_OBJECT },
		{ "sbx_edit.originals", JSON_ARRAY }, { 0 } };

	if (json_expect_fields(record, fields, "", err) < 0)
		return -1;
	JSON_EACH (file, json_at(record, "sbx_edit.originals")) {
		jv path = json_at(file.value, "path");
		bool is_new = json_length(file.value) == 1 && json_is(path, JSON_STRING) &&
		    strlen(json_string(path, "")) == (size_t)json_length(path);

		if (!is_new && validate_file(file.value, "sbx_edit.originals", file.index, err) < 0)
			return -1;
	}
	return 0;
}

int
record_validate_paths(jv record, struct error *err)
{
	jv paths = json_at(record, "paths");

	if (json_expect(paths, JSON_ARRAY, "paths", err) < 0)
		return -1;
	return json_expect_each(paths, JSON_NAME, "paths", err);
}

int
record_validate_conversation(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "sbx_edit", JSON_OBJECT },
		{ "sbx_edit.opening", JSON_OBJECT }, { "sbx_edit.turns", JSON_ARRAY },
		{ "sbx_edit.steps", JSON_NUMBER }, { 0 } };

	if (json_expect_fields(record, fields, "", err) < 0)
		return -1;
	return json_expect_each(
	    json_at(record, "sbx_edit.turns"), JSON_OBJECT, "sbx_edit.turns", err);
}
