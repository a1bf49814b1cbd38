#include "record/record.h"

#include "base/units.h"

int
record_sandbox_id(jv record, const char **id, struct error *err)
{
	jv handle = json_at(record, "sandbox");
	jv value = json_is(handle, JSON_OBJECT) ? json_at(handle, "id") : handle;

	if (!json_has(record, "sandbox"))
		return fail(err, "missing_field",
		    "the record has no 'sandbox'; pipe it through sbx-create, or name one with -s");
	if (json_expect(handle, JSON_OBJECT | JSON_NAME, "sandbox", err) < 0 ||
	    json_expect(value, JSON_NAME, "sandbox.id", err) < 0)
		return -1;
	*id = json_string(value, "");
	return 0;
}

void
record_set_error(jv *record, const char *tool, const struct error *err)
{
	json_set(record, "error",
	    json_object("tool", json_text(tool), "code", json_text(err->code), "message",
	        json_text(err->message), "retryable", jv_bool(err->retryable)));
}

bool
record_get_error(jv record, struct error *err)
{
	if (!json_has(record, "error"))
		return false;
	error_set(
	    err, json_string(record, "error.code"), "%s", json_string(record, "error.message"));
	err->retryable = json_equal(json_at(record, "error.retryable"), jv_true());
	return true;
}

long long
record_tokens(jv record)
{
	return (long long)(json_number(record, "usage.prompt_tokens") +
	    json_number(record, "usage.completion_tokens"));
}

long long
record_timeout_ms(jv record, long long fallback)
{
	jv timeout = json_at(record, "exec.timeout");

	if (json_is(timeout, JSON_NUMBER))
		return duration_ms(json_number(timeout, ""));
	return json_is(timeout, JSON_STRING) ? parse_duration_ms(json_string(timeout, ""))
	                                     : fallback;
}

void
record_drop_run(jv *record)
{
	json_delete(record, "result");
	json_delete(record, "verdict");
	json_delete(record, "fetched");
}
