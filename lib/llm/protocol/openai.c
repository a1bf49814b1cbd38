/* OpenAI's chat completions API, with the variations of the many servers that copy it. */
#include <string.h>
#include <strings.h>

#include "llm/protocol/protocol.h"

static jv
message(const char *role, const struct buf *text)
{
	return json_object("role", json_text(role), "content", json_bytes(text->data, text->len));
}

static void
add_format(jv *body, enum llm_format format, const struct prompt *prompt)
{
	if (format == FORMAT_TOOL) {
		json_set(body, "tools",
		    JV_ARRAY(json_object("type", json_text("function"), "function",
		        json_object("name", json_text(prompt->name), "parameters",
		            jv_copy(prompt->schema)))));
		/* llama.cpp ignores the form that names the tool. */
		json_set(body, "tool_choice", json_text("required"));
	} else if (format == FORMAT_SCHEMA) {
		json_set(body, "response_format",
		    json_object("type", json_text("json_schema"), "json_schema",
		        json_object("name", json_text(prompt->name), "strict", jv_true(), "schema",
		            jv_copy(prompt->schema))));
	} else if (format == FORMAT_JSON) {
		json_set(body, "response_format", json_object("type", json_text("json_object")));
	}
}

static jv
make_body(const struct endpoint *endpoint, const struct prompt *prompt)
{
	jv messages = jv_array();

	if (prompt->system.len)
		json_push(&messages, message("system", &prompt->system));
	json_push(&messages, message("user", &prompt->user));
	prompt_add_turns(prompt, &messages);

	jv body =
	    json_object("model", json_text(endpoint->model), "messages", messages, "temperature",
	        jv_copy(endpoint->temperature), "reasoning_effort", json_text(endpoint->effort));

	if (endpoint->flags->max_tokens)
		json_set(&body, endpoint->cap_field, json_count(endpoint->flags->max_tokens));
	if (endpoint->streaming != NO_STREAM)
		json_set(&body, "stream", jv_true());
	if (endpoint->streaming == STREAM_WITH_USAGE)
		json_set(&body, "stream_options", json_object("include_usage", jv_true()));
	add_format(&body, endpoint->format, prompt);
	return body;
}

static void
read_tool_call(struct reading *reading, jv call)
{
	jv arguments = json_at(call, "function.arguments");

	if (!json_has(reading->first_call, ""))
		reading->first_call = jv_copy(call);
	/* Later pieces of a call may lack its id, and some servers give every call the index 0. */
	if (json_number(call, "index") != json_number(reading->first_call, "index") ||
	    (*json_string(call, "id") &&
	        !json_equal(json_at(call, "id"), json_at(reading->first_call, "id"))))
		return;
	if (json_is(arguments, JSON_OBJECT))
		json_dump(&reading->reply->arguments, arguments);
	else
		reading_add(reading, &reading->reply->arguments, arguments);
}

/* Reasoning, in a field or a part of its own, is left out. */
static void
read_message(struct reading *reading, jv message)
{
	struct reply *reply = reading->reply;
	jv content = json_at(message, "content");

	reading_add(reading, &reply->content, content);
	JSON_EACH (part, content)
		if (strcmp(json_string(part.value, "type"), "text") == 0)
			reading_add(reading, &reply->content, json_at(part.value, "text"));
	reading_add(reading, &reply->refusal, json_at(message, "refusal"));
	JSON_EACH (call, json_at(message, "tool_calls"))
		read_tool_call(reading, call.value);
}

static void
read_usage(struct reply *reply, jv usage)
{
	reply->prompt_tokens = json_number(usage, "prompt_tokens");
	reply->completion_tokens = json_number(usage, "completion_tokens");
	reply->cached_tokens = json_number(usage,
	    json_has(usage, "prompt_cache_hit_tokens") ? "prompt_cache_hit_tokens"
	                                               : "prompt_tokens_details.cached_tokens");
}

/* Lists only the good endings, because servers keep inventing names for the bad ones. */
static bool
is_complete(const char *reason)
{
	static const char *const endings[] = { "stop", "tool_calls", "function_call", "eos",
		"eos_token", "stop_sequence", "end_turn", "tool_use", "tool_call", "complete",
		"completed" };

	for (size_t i = 0; i < COUNT(endings); i++)
		if (strcasecmp(reason, endings[i]) == 0)
			return true;
	return false;
}

static int
read_value(struct reading *reading, jv value, struct error *err)
{
	jv choice = json_item(json_at(value, "choices"), 0);
	jv usage = json_at(value, json_has(value, "usage") ? "usage" : "x_groq.usage");
	const char *reason = json_string(choice, "finish_reason");

	if (json_has(usage, ""))
		read_usage(reading->reply, usage);
	if (strcmp(reason, "error") == 0)
		return fail(err, "model_error", "the model failed in mid-reply");
	reading->recognised |= json_is(choice, JSON_OBJECT);
	reading->finished |= *reason != '\0';
	/* Ollama and some gateways give no reason for a whole reply. */
	reading->reply->cut_off |= *reason && !is_complete(reason);
	read_message(reading, json_at(choice, json_has(choice, "delta") ? "delta" : "message"));
	return 0;
}

static long
status_of(jv error)
{
	double inner = json_number(error, json_has(error, "status_code") ? "status_code" : "code");

	return inner >= 400 && inner < 600 ? (long)inner : 200;
}

const struct protocol openai_protocol = {
	.name = "openai",
	.path = "/chat/completions",
	.reply_name = "chat completion",
	.body = make_body,
	.read = read_value,
	.status_of = status_of,
};
