/* The checks of json.h, with messages that name the field and what it should be. */
#include <string.h>

#include "json/json.h"

int
json_expect(jv value, int kinds, const char *what, struct error *err)
{
	static const struct json_field names[] = { { "a string", JSON_STRING },
		{ "a number", JSON_NUMBER }, { "an array", JSON_ARRAY },
		{ "an object", JSON_OBJECT }, { "true or false", JSON_BOOL } };
	BUF_AUTO struct buf wanted = { 0 };
	const char *found = "null";

	if (json_is(value, kinds)) {
		if ((kinds & JSON_NO_NUL) && json_is(value, JSON_STRING) &&
		    strlen(jv_string_value(value)) != (size_t)json_length(value))
			return fail(
			    err, "invalid_record", "'%s' must not hold a NUL character", what);
		return 0;
	}
	for (size_t i = 0; i < COUNT(names); i++) {
		if (kinds & names[i].kinds)
			buf_format(&wanted, "%s%s", wanted.len ? " or " : "", names[i].path);
		if (json_is(value, names[i].kinds))
			found = names[i].path;
	}
	return fail(
	    err, "invalid_record", "'%s' must be %s, not %s", what, buf_string(&wanted), found);
}

int
json_expect_each(jv container, int kinds, const char *what, struct error *err)
{
	char name[256];

	JSON_EACH (each, container) {
		snprintf(name, sizeof name, "%s[%d]", what, each.index);
		if (json_expect(each.value, kinds, name, err) < 0)
			return -1;
	}
	JSON_EACH_KEY (each, container) {
		snprintf(name, sizeof name, "%s.%s", what, each.key);
		if (json_expect(each.value, kinds, name, err) < 0)
			return -1;
	}
	return 0;
}

int
json_expect_fields(jv object, const struct json_field *fields, const char *what, struct error *err)
{
	char name[256];
	struct error ignored;

	for (; fields->path; fields++) {
		jv value = json_at(object, fields->path);

		/* The name is made only for a message, since a record may have many such objects.
		 */
		if (!json_has(value, "") || json_expect(value, fields->kinds, "", &ignored) == 0)
			continue;
		snprintf(name, sizeof name, "%s%s%s", what, *what ? "." : "", fields->path);
		return json_expect(value, fields->kinds, name, err);
	}
	return 0;
}

int
json_expect_only(jv object, const struct json_field *fields, const char *what, struct error *err)
{
	struct error ignored;
	bool is_right = true;

	JSON_EACH_KEY (each, object) {
		BUF_AUTO struct buf known = { 0 };
		const struct json_field *field = fields;

		while (field->path && strcmp(field->path, each.key) != 0)
			field++;
		if (field->path) {
			is_right &= json_expect(each.value, field->kinds, "", &ignored) == 0;
			continue;
		}
		for (field = fields; field->path; field++)
			buf_format(&known, "%s%s", known.len ? ", " : "", field->path);
		return fail(err, "invalid_record", "unknown key '%.200s' in '%s'; its keys are %s",
		    each.key, what, buf_string(&known));
	}
	return is_right ? 0 : json_expect_fields(object, fields, what, err);
}
