#include "llm/request.h"

#include "llm/template.h"
#include "paths.h"
#include "text.h"

static int
add_prompt(struct buf *text, const char *name, const char *role, jv values, struct error *err)
{
	AUTO_FREE char *file = xformat("prompts/%s-%s.md", name, role);
	BUF_AUTO struct buf template = { 0 };
	size_t stable;

	if (share_text(file, &template, err) < 0)
		return -1;
	if (template_fill(buf_string(&template), values, text, &stable, err) < 0)
		return fail(err, "invalid_config", "%s: %s", file, err->message);
	return 0;
}

static jv
message(const char *role, const struct buf *text)
{
	return json_object("role", json_text(role), "content", json_bytes(text->data, text->len));
}

/* A retry is one bounded message, not a history: small servers drop old messages unasked. */
static int
make_messages(
    const struct endpoint *endpoint, const char *name, jv values, jv *messages, struct error *err)
{
	BUF_AUTO struct buf system = { 0 }, user = { 0 };

	if (add_prompt(&system, name, "system", values, err) < 0)
		return -1;
	if (endpoint->no_system_role)
		buf_format(&user, "%s\n", buf_string(&system));
	else if (!text_is_blank(buf_string(&system)))
		json_push(messages, message("system", &system));
	if (add_prompt(&user, name, "user", values, err) < 0)
		return -1;
	json_push(messages, message("user", &user));
	return 0;
}

static int
add_format(jv *body, enum llm_format format, const char *name, struct error *err)
{
	AUTO_FREE char *file = xformat("schemas/%s.json", name);
	JSON_AUTO jv schema = jv_null();

	if (format <= FORMAT_SCHEMA && share_json(file, &schema, err) < 0)
		return -1;
	if (format == FORMAT_TOOL) {
		json_set(body, "tools",
		    JV_ARRAY(json_object("type", json_text("function"), "function",
		        json_object("name", json_text(name), "parameters", json_take(&schema)))));
		/* llama.cpp ignores the form that names the tool. */
		json_set(body, "tool_choice", json_text("required"));
	} else if (format == FORMAT_SCHEMA) {
		json_set(body, "response_format",
		    json_object("type", json_text("json_schema"), "json_schema",
		        json_object("name", json_text(name), "strict", jv_true(), "schema",
		            json_take(&schema))));
	} else if (format == FORMAT_JSON) {
		json_set(body, "response_format", json_object("type", json_text("json_object")));
	}
	return 0;
}

int
request_body(const struct endpoint *endpoint, const struct question *question, jv record,
    int squeeze, jv *body, struct error *err)
{
	JSON_AUTO jv values = question->values(question, record, squeeze), messages = jv_array();

	json_set(&values, "structured", jv_bool(endpoint->format != FORMAT_TEXT));
	if (make_messages(endpoint, question->name, values, &messages, err) < 0)
		return -1;
	json_replace(body,
	    json_object("model", json_text(endpoint->model), "messages", json_take(&messages),
	        "temperature", jv_copy(endpoint->temperature)));
	if (endpoint->max_tokens)
		json_set(body, endpoint->cap_field, json_count(endpoint->max_tokens));
	/* A stream keeps proxies from cutting a long wait. */
	if (endpoint->streaming != NO_STREAM)
		json_set(body, "stream", jv_true());
	if (endpoint->streaming == STREAM_WITH_USAGE)
		json_set(body, "stream_options", json_object("include_usage", jv_true()));
	return add_format(body, endpoint->format, question->name, err);
}
