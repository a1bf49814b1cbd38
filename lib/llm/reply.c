#include "llm/reply.h"

#include <string.h>

#include "text.h"

struct reading {
	struct reply *reply;
	bool any_choice, finished;
	jv first_call;
};

static void
reading_release(struct reading *reading)
{
	json_release(&reading->first_call);
}

static void
add_string(struct buf *to, jv string)
{
	/* Later steps work on C strings, and no program needs a raw NUL. */
	for (const char *at = json_string(string, ""), *end = at + json_length(string); at < end;
	     at += strlen(at) + 1)
		buf_add_string(to, at);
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
	else if (json_is(arguments, JSON_STRING))
		add_string(&reading->reply->arguments, arguments);
}

/* Reasoning, in a field or a part of its own, is left out. */
static void
read_message(struct reading *reading, jv message)
{
	jv content = json_at(message, "content");

	if (json_is(content, JSON_STRING))
		add_string(&reading->reply->content, content);
	JSON_EACH (part, content)
		if (strcmp(json_string(part.value, "type"), "text") == 0)
			buf_add_string(&reading->reply->content, json_string(part.value, "text"));
	buf_add_string(&reading->reply->refusal, json_string(message, "refusal"));
	JSON_EACH (call, json_at(message, "tool_calls"))
		read_tool_call(reading, call.value);
}

/* Null if there is none.  Gemini wraps its error in an array, and older vLLM does not nest it. */
static jv
error_in(jv value)
{
	if (json_is(value, JSON_ARRAY))
		value = json_item(value, 0);

	jv error = json_at(value, "error"), choice = json_item(json_at(value, "choices"), 0);

	if (json_length(error))
		return error;
	if (json_length(json_at(choice, "error")))
		return json_at(choice, "error");
	if (json_has(value, "choices"))
		return jv_null();
	return *json_string(value, "message") || json_has(value, "detail") ? value : jv_null();
}

static int
report_error(struct reply *reply, jv error, struct error *err)
{
	static const char *const places[] = { "", "message", "detail" };
	const char *upstream = json_string(error, "metadata.raw");
	BUF_AUTO struct buf words = { 0 };

	for (size_t i = 0; i < COUNT(places) && !words.len; i++)
		buf_add_string(&words, json_string(error, places[i]));
	if (!words.len)
		json_dump(&words, error);
	json_replace(&reply->error, jv_copy(error));
	return fail(
	    err, "model_error", "%.900s%s%.400s", words.data, *upstream ? ": " : "", upstream);
}

static int
read_value(struct reading *reading, jv value, struct error *err)
{
	jv choice = json_item(json_at(value, "choices"), 0), error = error_in(value);
	jv usage = json_at(value, json_has(value, "usage") ? "usage" : "x_groq.usage");
	const char *reason = json_string(choice, "finish_reason");
	struct reply *reply = reading->reply;

	if (json_has(usage, "")) {
		reply->prompt_tokens = json_number(usage, "prompt_tokens");
		reply->completion_tokens = json_number(usage, "completion_tokens");
	}
	if (json_has(error, ""))
		return report_error(reply, error, err);
	if (strcmp(reason, "error") == 0)
		return fail(err, "model_error", "the model failed in mid-reply");
	reading->any_choice |= json_is(choice, JSON_OBJECT);
	reading->finished |= *reason != '\0';
	reply->cut_off |= strstr(reason, "length") || strcmp(reason, "content_filter") == 0;
	read_message(reading, json_at(choice, json_has(choice, "delta") ? "delta" : "message"));
	return 0;
}

static int
read_event(struct reading *reading, struct buf *data, struct error *err)
{
	AUTO_FREE char *text = text_trim(data->data, data->len);
	JSON_AUTO jv value = jv_null();

	buf_resize(data, 0);
	reading->finished |= strcmp(text, "[DONE]") == 0;
	if (!*text || strcmp(text, "[DONE]") == 0)
		return 0;
	if (json_parse(text, strlen(text), &value, NULL) < 0)
		return fail(
		    err, "model_error", "the stream has an event that is not JSON: %.200s", text);
	return read_value(reading, value, err);
}

/* Server-sent events: "data:" lines add up until a blank line, and other fields mean nothing here.
 */
static int
read_stream(struct reading *reading, const char *at, const char *end, struct error *err)
{
	BUF_AUTO struct buf data = { 0 };

	for (size_t len; at < end; at += len + 1 + text_starts(at + len, "\r\n")) {
		len = strcspn(at, "\r\n");
		if (text_starts(at, "data:"))
			buf_format(&data, "%.*s\n", (int)len - 5, at + 5);
		else if (len == 0 && read_event(reading, &data, err) < 0)
			return -1;
	}
	if (read_event(reading, &data, err) < 0)
		return -1;
	return reading->finished ? 0 : fail(err, "model_error", "the stream ended in mid-reply");
}

static bool
is_stream(const char *start)
{
	static const char *const openings[] = { ":", "data:", "event:", "id:", "retry:" };

	for (size_t i = 0; i < COUNT(openings); i++)
		if (text_starts(start, openings[i]))
			return true;
	return false;
}

int
reply_parse(const struct buf *body, struct reply *reply, struct error *err)
{
	const char *start = buf_string(body), *end = start + body->len;
	__attribute__((cleanup(reading_release))) struct reading reading = { reply,
		.first_call = jv_null() };
	JSON_AUTO jv value = jv_null();

	/* Content-Type is often wrong, so the body decides. */
	start += text_starts(start, TEXT_BOM) ? 3 : 0;
	start += strspn(start, " \t\r\n");
	if (is_stream(start) ? read_stream(&reading, start, end, err) < 0
	                     : json_parse(start, end - start, &value, NULL) == 0 &&
	            read_value(&reading, value, err) < 0)
		return -1;
	if (reading.any_choice)
		return 0;
	return fail(err, "model_error", "%s%.300s",
	    *start ? "the response is no chat completion: " : "the response is empty", start);
}

const char *
reply_text(const struct reply *reply)
{
	return buf_string(reply->arguments.len ? &reply->arguments : &reply->content);
}

void
reply_release(struct reply *reply)
{
	buf_release(&reply->content);
	buf_release(&reply->arguments);
	buf_release(&reply->refusal);
	json_release(&reply->error);
	*reply = (struct reply)REPLY_EMPTY;
}
