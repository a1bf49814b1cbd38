/* Anthropic's Messages API. */
#include <string.h>

#include "base/text.h"
#include "llm/protocol/protocol.h"

/*
 * The default max_tokens, which includes thinking.  Without a stream it is lower, because a longer
 * reply could outlast the API's timeout.
 */
#define STREAMED_CAP 32000
#define WHOLE_CAP 20000

static bool
has(jv value, const char *path, const char *text)
{
	return strcmp(json_string(value, path), text) == 0;
}

static int
prepare(struct endpoint *endpoint, struct error *err)
{
	if (json_has(endpoint->temperature, ""))
		return fail(err, "unsupported",
		    "Anthropic's API takes no temperature; leave out --temperature");
	if (endpoint->effort && MENTIONS(endpoint->effort, "none", "minimal"))
		return fail(err, "unsupported", "Anthropic's least --effort is low, not %s",
		    endpoint->effort);
	if (!endpoint->flags->max_tokens)
		endpoint->default_cap = endpoint->streaming == NO_STREAM ? WHOLE_CAP : STREAMED_CAP;
	return 0;
}

static jv
text_block(const char *text, size_t len)
{
	return json_object("type", json_text("text"), "text", json_bytes(text, len));
}

static jv
cached_block(const char *text, size_t len)
{
	jv block = text_block(text, len);

	json_set(&block, "cache_control", json_object("type", json_text("ephemeral")));
	return block;
}

/*
 * Marks the end of the stable text, up to which the API caches the prompt.  The API refuses a block
 * that is only white space.
 */
static jv
user_content(const struct prompt *prompt)
{
	const char *text = buf_string(&prompt->user), *rest = text + prompt->stable;

	if (strspn(text, " \t\r\n") >= prompt->stable)
		return json_bytes(text, prompt->user.len);

	jv blocks = JV_ARRAY(cached_block(text, prompt->stable));

	if (!text_is_blank(rest))
		json_push(&blocks, text_block(rest, prompt->user.len - prompt->stable));
	return blocks;
}

/* The last message is marked too, so that the next request finds the whole conversation cached. */
static jv
messages_of(const struct prompt *prompt)
{
	jv messages =
	    JV_ARRAY(json_object("role", json_text("user"), "content", user_content(prompt)));

	prompt_add_turns(prompt, &messages);

	int last = json_length(messages) - 1;

	if (last == 0)
		return messages;

	jv message = jv_copy(json_item(messages, last)), text = json_at(message, "content");

	json_set(
	    &message, "content", JV_ARRAY(cached_block(json_string(text, ""), json_length(text))));
	return jv_array_set(messages, last, message);
}

/* The API has no JSON mode without a schema, so under --format json only the prompt asks. */
static jv
make_body(const struct endpoint *endpoint, const struct prompt *prompt)
{
	JSON_AUTO jv output = json_object("effort", json_text(endpoint->effort));
	jv body = json_object("model", json_text(endpoint->model), "max_tokens",
	    json_count(
	        endpoint->flags->max_tokens ? endpoint->flags->max_tokens : endpoint->default_cap));

	if (prompt->system.len)
		json_set(&body, "system", json_bytes(prompt->system.data, prompt->system.len));
	json_set(&body, "messages", messages_of(prompt));
	if (endpoint->streaming != NO_STREAM)
		json_set(&body, "stream", jv_true());
	if (endpoint->format == FORMAT_TOOL) {
		json_set(&body, "tools",
		    JV_ARRAY(json_object(
		        "name", json_text(prompt->name), "input_schema", jv_copy(prompt->schema))));
		json_set(&body, "tool_choice", json_object("type", json_text("any")));
	} else if (endpoint->format == FORMAT_SCHEMA) {
		json_set(&output, "format",
		    json_object(
		        "type", json_text("json_schema"), "schema", jv_copy(prompt->schema)));
	}
	if (json_length(output))
		json_set(&body, "output_config", json_take(&output));
	return body;
}

/* Thinking is left out.  In a stream, a tool's input starts empty and follows as text. */
static void
read_block(struct reading *reading, jv block, double index)
{
	if (has(block, "type", "text")) {
		reading_add(reading, &reading->reply->content, json_at(block, "text"));
	} else if (has(block, "type", "tool_use") && !json_has(reading->first_call, "")) {
		reading->first_call = jv_number(index);
		if (json_length(json_at(block, "input")))
			json_dump(&reading->reply->arguments, json_at(block, "input"));
	}
}

static void
read_delta(struct reading *reading, jv delta, jv index)
{
	if (has(delta, "type", "text_delta"))
		reading_add(reading, &reading->reply->content, json_at(delta, "text"));
	else if (has(delta, "type", "input_json_delta") && json_equal(index, reading->first_call))
		reading_add(reading, &reading->reply->arguments, json_at(delta, "partial_json"));
}

/*
 * Each count is a running total.  input_tokens omits the tokens read from or written to the cache.
 */
static void
read_usage(struct reading *reading, jv usage)
{
	struct reply *reply = reading->reply;

	JSON_EACH_KEY (each, usage)
		if (json_is(each.value, JSON_NUMBER))
			json_set(&reading->usage, each.key, jv_copy(each.value));
	reply->cached_tokens = json_number(reading->usage, "cache_read_input_tokens");
	reply->prompt_tokens = json_number(reading->usage, "input_tokens") + reply->cached_tokens +
	    json_number(reading->usage, "cache_creation_input_tokens");
	reply->completion_tokens = json_number(reading->usage, "output_tokens");
}

static int
read_ending(struct reading *reading, jv ending, struct error *err)
{
	const char *why = json_string(ending, "stop_details.explanation");
	struct reply *reply = reading->reply;

	if (!json_has(ending, "stop_reason"))
		return 0;
	reading->finished = true;
	if (has(ending, "stop_reason", "schema_enforcement_failed")) {
		json_set(&reply->error, "type", jv_copy(json_at(ending, "stop_reason")));
		return fail(err, "model_error", "the reply did not fit the schema");
	}
	if (has(ending, "stop_reason", "refusal")) {
		/* What came before the refusal is no answer. */
		buf_release(&reply->content);
		buf_release(&reply->arguments);
		buf_add_string(&reply->refusal, *why ? why : "it gave no reason");
	}
	reply->cut_off = !reply->refusal.len && !has(ending, "stop_reason", "end_turn") &&
	    !has(ending, "stop_reason", "stop_sequence") && !has(ending, "stop_reason", "tool_use");
	return 0;
}

static int
read_message(struct reading *reading, jv message, struct error *err)
{
	reading->recognised = true;
	reading->reply->cut_off = true; /* until a good ending comes */
	JSON_EACH (block, json_at(message, "content"))
		read_block(reading, block.value, block.index);
	read_usage(reading, json_at(message, "usage"));
	return read_ending(reading, message, err);
}

/* Unknown events are ignored, because the API may add new kinds. */
static int
read_value(struct reading *reading, jv value, struct error *err)
{
	if (json_is(json_at(value, "content"), JSON_ARRAY))
		return read_message(reading, value, err);
	if (has(value, "type", "message_start"))
		return read_message(reading, json_at(value, "message"), err);
	if (has(value, "type", "message_delta")) {
		read_usage(reading, json_at(value, "usage"));
		return read_ending(reading, json_at(value, "delta"), err);
	}
	if (has(value, "type", "content_block_start"))
		read_block(reading, json_at(value, "content_block"), json_number(value, "index"));
	else if (has(value, "type", "content_block_delta"))
		read_delta(reading, json_at(value, "delta"), json_at(value, "index"));
	return 0;
}

static long
status_of(jv error)
{
	static const struct {
		const char *type;
		long status;
	} statuses[] = { { "invalid_request_error", 400 }, { "authentication_error", 401 },
		{ "billing_error", 402 }, { "permission_error", 403 }, { "not_found_error", 404 },
		{ "request_too_large", 413 }, { "rate_limit_error", 429 } };

	for (size_t i = 0; i < COUNT(statuses); i++)
		if (has(error, "type", statuses[i].type))
			return statuses[i].status;
	return 200;
}

const struct protocol anthropic_protocol = {
	.name = "anthropic",
	.path = "/messages",
	.header = "anthropic-version: 2026-10-21",
	.reply_name = "message",
	.prepare = prepare,
	.body = make_body,
	.read = read_value,
	.status_of = status_of,
};
