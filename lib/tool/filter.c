#include "tool/filter.h"

#include <jq.h>

static jq_state *jq;
static struct buf complaint;

static void
keep_first_complaint(void *unused, jv message)
{
	(void)unused;
	if (!complaint.len)
		buf_add_string(&complaint, json_string(message, ""));
	jv_free(message);
}

int
filter_compile(const char *program, struct error *err)
{
	if (!(jq = jq_init()))
		return fail(err, "io_error", "cannot start libjq");
	jq_set_error_cb(jq, keep_first_complaint, NULL);
	/* libjq asserts that these are set when a program imports a module. */
	jq_set_attrs(jq,
	    json_object("JQ_LIBRARY_PATH", jv_array(), "JQ_ORIGIN", json_text("."),
	        "PROGRAM_ORIGIN", json_text(".")));
	if (!jq_compile(jq, program))
		return fail(
		    err, "usage", "the --jq filter does not compile: %s", buf_string(&complaint));
	return 0;
}

static void
print(struct buf *out, jv value)
{
	if (json_is(value, JSON_STRING))
		buf_add(out, json_string(value, ""), json_length(value));
	else
		json_dump(out, value);
}

int
filter_apply(jv record, struct buf *out, struct error *err)
{
	BUF_AUTO struct buf reason = { 0 };
	JSON_AUTO jv result = jv_null();

	jq_start(jq, jv_copy(record), 0);
	while (json_replace(&result, jq_next(jq)), jv_is_valid(result)) {
		print(out, result);
		buf_add_string(out, "\n");
	}
	if (jq_halted(jq))
		json_replace(&result, jq_get_error_message(jq));
	else if (jv_invalid_has_msg(jv_copy(result)))
		result = jv_invalid_get_msg(result);
	if (!jv_is_valid(result))
		return 0;
	print(&reason, result);
	return fail(err, "usage", "the --jq filter failed: %s", buf_string(&reason));
}

void
filter_release(void)
{
	if (jq)
		jq_teardown(&jq);
}
