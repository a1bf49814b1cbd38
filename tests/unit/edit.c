/*
 * Applies replies to records.  Each input is {record, reply}, and may have keep_tests, check and
 * repo, which maps each path that can be loaded to its entry, or to false if it is refused.  Each
 * output is {outcome, record}, with the message if the outcome is an error's code.
 *
 * usage: edit <INPUTS
 */
#include "edit/edit.h"
#include "record/input.h"

struct rules_with_repo {
	struct edit_rules rules;
	jv repo;
};

static int
load(const struct edit_rules *rules, const char *path, jv *entry, struct error *err)
{
	jv found = json_key(((const struct rules_with_repo *)rules)->repo, path);

	if (json_is(found, JSON_BOOL))
		return fail(err, "permission_denied", "git ignores it");
	json_replace(entry, jv_copy(found));
	return json_is(found, JSON_OBJECT);
}

static jv
outcome_of(jv input)
{
	JSON_AUTO jv record = jv_copy(json_key(input, "record"));
	const struct rules_with_repo with = {
		{ json_has(input, "repo") ? load : NULL, json_has(input, "keep_tests"),
		    json_has(input, "check") ? json_string(input, "check") : NULL },
		json_key(input, "repo")
	};
	struct error err;
	int status = edit_apply(&record, json_string(input, "reply"), &with.rules, &err);
	const char *outcome = status == EDIT_NONE ? "none" : "applied";

	return json_object("outcome", json_text(status < 0 ? err.code : outcome), "message",
	    json_text(status < 0 ? err.message : NULL), "record", json_take(&record));
}

int
main(void)
{
	INPUT_AUTO struct input inputs = { .fd = 0 };
	JSON_AUTO jv input = jv_null();
	struct error err;
	int status;

	while ((status = input_next(&inputs, &input, &err)) > 0) {
		JSON_AUTO jv outcome = outcome_of(input);

		if (json_write_line(1, outcome) < 0)
			return 2;
	}
	return status < 0 ? 2 : 0;
}
