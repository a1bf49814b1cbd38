#include "llm/protocol/reply.h"

#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "base/text.h"
#include "llm/protocol/protocol.h"

#define REPLACEMENT "\xef\xbf\xbd" /* U+FFFD */
#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00

static void
reading_release(struct reading *reading)
{
	json_release(&reading->first_call);
	json_release(&reading->usage);
}

/*
 * A server that counts in UTF-16 may end an event with half a character, which the parser turns
 * into U+FFFD.  This finds such halves in the event's own text: a high surrogate that ends a
 * string, or a low one that starts it.  Returns 0 if there is none.
 */
static unsigned
surrogate_at_edge(const char *event, unsigned first)
{
	for (const char *at = event; (at = strstr(at, "\\u")); at += 2) {
		char digits[5] = "";
		unsigned unit = strtoul(strncat(digits, at + 2, 4), NULL, 16);

		if (unit >= first && unit < first + 0x400 &&
		    (first == HIGH_SURROGATES ? at[6] == '"' : at > event && at[-1] == '"'))
			return unit;
	}
	return 0;
}

void
reading_add(struct reading *reading, struct buf *to, jv piece)
{
	const char *at = json_string(piece, "");
	const char *end = at + (json_is(piece, JSON_STRING) ? json_length(piece) : 0);

	if (reading->high && reading->low && text_starts(at, REPLACEMENT) && to->len >= 3 &&
	    text_starts(to->data + to->len - 3, REPLACEMENT)) {
		ucs4_t whole = 0x10000 + ((reading->high - HIGH_SURROGATES) << 10) +
		    (reading->low - LOW_SURROGATES);
		uint8_t bytes[4];

		buf_resize(to, to->len - 3);
		buf_add(to, bytes, u8_uctomb(bytes, whole, sizeof bytes));
		reading->high = 0;
		at += 3;
	}
	/* Later steps work on C strings, and no program needs a raw NUL. */
	for (; at < end; at += strlen(at) + 1)
		buf_add_string(to, at);
}

/* Returns the error, or null.  Gemini wraps it in an array, and older vLLM does not nest it. */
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
	if (json_has(error_in(value), ""))
		return report_error(reading->reply, error_in(value), err);
	return reading->protocol->read(reading, value, err);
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
	reading->low = surrogate_at_edge(text, LOW_SURROGATES);

	int status = read_value(reading, value, err);
	unsigned high = surrogate_at_edge(text, HIGH_SURROGATES);

	reading->high = high ? high : reading->high;
	return status;
}

/* Reads server-sent events.  An event is its "data:" lines, up to a blank line. */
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
reply_parse(
    const struct protocol *protocol, const struct buf *body, struct reply *reply, struct error *err)
{
	const char *start = buf_string(body), *end = start + body->len;
	__attribute__((cleanup(reading_release))) struct reading reading = { protocol, reply,
		.first_call = jv_null(), .usage = jv_null() };
	JSON_AUTO jv value = jv_null();

	reply_release(reply);
	/* Content-Type is often wrong, so the body decides. */
	start += text_starts(start, TEXT_BOM) ? 3 : 0;
	start += strspn(start, " \t\r\n");
	if (is_stream(start) ? read_stream(&reading, start, end, err) < 0
	                     : json_parse(start, end - start, &value, NULL) == 0 &&
	            read_value(&reading, value, err) < 0)
		return -1;
	if (reading.recognised)
		return 0;
	if (!*start)
		return fail(err, "model_error", "the response is empty");
	return fail(
	    err, "model_error", "the response is no %s: %.300s", protocol->reply_name, start);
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
