#include "mcp/catalog.h"

#include <math.h>
#include <string.h>

#include "config/paths.h"

static void
append(jv *object, const char *key, const char *sentences)
{
	AUTO_FREE char *longer = xformat("%s %s", json_string(*object, key), sentences);

	json_set(object, key, json_text(longer));
}

int
mcp_catalog_load(const char *about_sandbox, jv *catalog, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	if (share_shipped_text("mcp/catalog.json", &text, err) < 0 ||
	    json_parse(text.data, text.len, catalog, err) < 0)
		return -1;

	jv tools = jv_array();

	JSON_EACH (each, json_at(*catalog, "tools")) {
		jv tool = jv_copy(each.value);

		/* Many clients show a model no instructions, so the first tool says this too. */
		if (each.index == 0)
			append(&tool, "description", about_sandbox);
		json_push(&tools, tool);
	}
	json_set(catalog, "tools", tools);
	append(catalog, "instructions", about_sandbox);
	return 0;
}

jv
mcp_catalog_find(jv catalog, jv name)
{
	JSON_EACH (tool, json_at(catalog, "tools"))
		if (json_equal(json_at(tool.value, "name"), name))
			return tool.value;
	return jv_null();
}

static int check_value(jv schema, jv value, const char *name, struct error *err);

static int
check_number(jv schema, jv value, const char *name, struct error *err)
{
	double number = json_number(value, ""), least = json_number(schema, "minimum"),
	       most = json_number(schema, "maximum");
	bool whole = strcmp(json_string(schema, "type"), "integer") == 0;

	if (json_expect(value, JSON_NUMBER, name, err) < 0)
		return -1;
	if (number >= least && number <= most && (!whole || number == floor(number)))
		return 0;
	return fail(err, "invalid_record", "'%s' must be a %snumber from %.10g to %.10g", name,
	    whole ? "whole " : "", least, most);
}

static int
check_array(jv schema, jv array, const char *name, struct error *err)
{
	double least = json_number(schema, "minItems"), most = json_number(schema, "maxItems");

	if (json_expect(array, JSON_ARRAY, name, err) < 0)
		return -1;
	if (json_length(array) < least || json_length(array) > most)
		return fail(
		    err, "invalid_record", "'%s' must have from %g to %g items", name, least, most);
	JSON_EACH (item, array) {
		AUTO_FREE char *place = xformat("%s[%d]", name, item.index);

		if (check_value(json_at(schema, "items"), item.value, place, err) < 0)
			return -1;
	}
	return 0;
}

static int
refuse_key(jv schema, const char *name, struct error *err)
{
	BUF_AUTO struct buf known = { 0 };

	JSON_EACH_KEY (each, json_at(schema, "properties"))
		buf_format(&known, "%s%s", known.len ? ", " : "", each.key);
	return fail(err, "invalid_record", "there is no argument '%s'; the choices are: %s", name,
	    known.len ? known.data : "none");
}

static int
check_object(jv schema, jv object, const char *name, struct error *err)
{
	const char *dot = *name ? "." : "";

	if (json_expect(object, JSON_OBJECT, *name ? name : "arguments", err) < 0)
		return -1;
	JSON_EACH_KEY (each, object) {
		AUTO_FREE char *place = xformat("%s%s%.100s", name, dot, each.key);
		jv wanted = json_key(json_at(schema, "properties"), each.key);

		if (!json_has(wanted, ""))
			return refuse_key(schema, place, err);
		if (json_has(each.value, "") && check_value(wanted, each.value, place, err) < 0)
			return -1;
	}
	JSON_EACH (key, json_at(schema, "required"))
		if (!json_has(object, json_string(key.value, "")))
			return fail(err, "missing_field", "the argument '%s%s%s' is missing", name,
			    dot, json_string(key.value, ""));
	return 0;
}

/* This knows only the keywords that the catalog uses.  A string with a minLength is a name. */
static int
check_value(jv schema, jv value, const char *name, struct error *err)
{
	const char *type = json_string(schema, "type");
	bool is_name = json_has(schema, "minLength");

	if (strcmp(type, "object") == 0)
		return check_object(schema, value, name, err);
	if (strcmp(type, "array") == 0)
		return check_array(schema, value, name, err);
	if (strcmp(type, "string") != 0)
		return check_number(schema, value, name, err);
	if (json_expect(value, is_name ? JSON_NAME : JSON_STRING, name, err) < 0)
		return -1;
	return is_name && !json_length(value) ? fail(err, "invalid_record", "'%s' is empty", name)
	                                      : 0;
}

int
mcp_check_arguments(jv entry, jv arguments, struct error *err)
{
	return check_object(json_at(entry, "inputSchema"), arguments, "", err);
}
