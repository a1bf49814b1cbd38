#include "llm/chat.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "llm/models.h"
#include "llm/prompt.h"
#include "llm/protocol/failure.h"
#include "llm/protocol/transport.h"
#include "llm/window.h"

#define LONGEST_WAIT_MS 120000
#define MAX_SHRINK_LEVEL 5
#define SHORTEST_REAL_KEY 16

/* One question, while it is being asked. */
struct asking {
	struct endpoint *endpoint;
	jv *record;
	struct reply *reply;
	int bad_outputs;
};

enum { ANSWERED, ADAPTED };

static int
read_response(const struct endpoint *endpoint, struct http_response *response, struct reply *reply,
    struct error *err)
{
	if (response->status / 100 == 2 &&
	    reply_parse(endpoint->protocol, &response->body, reply, err) == 0)
		return 0;
	/* Hide the key before the message cuts the body short, since half a key is not found. */
	text_hide(&response->body, endpoint->provider.key);
	if (reply_parse(endpoint->protocol, &response->body, reply, err) == 0)
		error_set(err, "model_error", "it gave no reason");
	return -1;
}

/*
 * Hides the key if the reply repeats it.  The program is left alone if the key is a placeholder
 * such as "not-needed", or if the request holds the key too, since it may then belong there.
 */
static void
hide_echoed_key(const char *key, const struct buf *request, struct reply *reply)
{
	text_hide(&reply->refusal, key);
	if (strlen(key) >= SHORTEST_REAL_KEY && !strstr(request->data, key)) {
		text_hide(&reply->content, key);
		text_hide(&reply->arguments, key);
	}
}

/*
 * Returns the wait that the server asks for, in a header or as Gemini's retryDelay.  Otherwise the
 * wait doubles with each retry, and has jitter.
 */
static long long
wait_before_retry(
    const struct http_response *response, jv error, const struct error *err, int retry)
{
	long long wait = (error_is(err, "rate_limited") ? 2000LL : 250LL)
	    << (retry < 4 ? retry : 4);

	if (response->retry_after_ms >= 0)
		return response->retry_after_ms;
	JSON_EACH (detail, json_at(error, "details")) {
		double seconds = strtod(json_string(detail.value, "retryDelay"), NULL);

		if (seconds > 0 && seconds < 1e9)
			return (long long)(seconds * 1000);
	}
	return wait - wait * (now_ms() % 25) / 100;
}

static void
add_count(jv *usage, const char *key, double count)
{
	json_set(usage, key, jv_number(json_number(*usage, key) + count));
}

static void
add_usage(jv *record, const struct reply *reply)
{
	jv usage = jv_copy(json_at(*record, "usage"));

	add_count(&usage, "calls", 1);
	add_count(&usage, "prompt_tokens", reply->prompt_tokens);
	add_count(&usage, "completion_tokens", reply->completion_tokens);
	if (reply->cached_tokens > 0)
		add_count(&usage, "cached_tokens", reply->cached_tokens);
	json_set(record, "usage", usage);
}

/* After one reply that misses the format, asks again.  After a second, falls back to text. */
static int
after_bad_output(struct asking *asking, const struct error *err)
{
	struct endpoint *endpoint = asking->endpoint;

	if (asking->reply->completion_tokens > 0)
		add_usage(asking->record, asking->reply);
	if (endpoint->format == FORMAT_TEXT)
		return -1;
	if (asking->bad_outputs++ == 0 && endpoint->flags->retries > 0) {
		say("retrying: %s", err->message);
	} else {
		say("the model cannot keep to --format %s; trying text",
		    llm_format_names[endpoint->format]);
		endpoint->format = FORMAT_TEXT;
	}
	return ADAPTED;
}

static int
send_once(struct asking *asking, const struct buf *text, struct http_response *response,
    struct error *err)
{
	struct endpoint *endpoint = asking->endpoint;
	struct reply *reply = asking->reply;
	struct error unused;
	bool arrived = transport_post(endpoint, text, response, err) == 0;
	/* A server may leave the connection open after a whole reply. */
	bool readable = arrived || error_is(err, "model_timeout");

	reply_release(reply);
	if (readable && read_response(endpoint, response, reply, arrived ? err : &unused) == 0) {
		hide_echoed_key(endpoint->provider.key, text, reply);
		add_usage(asking->record, reply);
		return ANSWERED;
	}
	error_hide(err, endpoint->provider.key);
	if (arrived && failure_handle(endpoint, response->status, reply->error, err))
		return ADAPTED;
	return failure_is_bad_output(reply->error) ? after_bad_output(asking, err) : -1;
}

/* Sends one body, and retries for as long as that may help. */
static int
send_body(struct asking *asking, jv body, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, body);
	for (int retry = 0;; retry++) {
		struct http_response response = { 0 };
		int outcome = send_once(asking, &text, &response, err);

		buf_release(&response.body);
		if (outcome >= 0)
			return outcome;

		long long wait = wait_before_retry(&response, asking->reply->error, err, retry);

		if (!err->retryable || retry >= asking->endpoint->flags->retries ||
		    wait > LONGEST_WAIT_MS)
			return -1;
		say("retrying in %.1f s: %s", (double)wait / 1000, err->message);
		poll(NULL, 0, (int)wait);
	}
}

/* Rejects the reply, because the server has read only a part of the prompt. */
static int
refuse_cut_prompt(struct asking *asking, const struct prompt *prompt, struct error *err)
{
	struct endpoint *endpoint = asking->endpoint;

	error_set(err, "context_overflow",
	    "%s cut a prompt of %zu kB to its window, %.0f tokens; give the server a larger one "
	    "(with Ollama: OLLAMA_CONTEXT_LENGTH), or shorten the task",
	    endpoint->shown_url, window_bytes(prompt) / 1000, asking->reply->prompt_tokens);
	if (!endpoint->window)
		say("warning: asking again with less text, since %s", err->message);
	endpoint->window = asking->reply->prompt_tokens;
	return -1;
}

/* Shortens the prompt and asks again, for as long as the server finds it too long. */
static int
ask_until_it_fits(struct asking *asking, const struct question *question, struct error *err)
{
	struct endpoint *endpoint = asking->endpoint;
	JSON_AUTO jv too_long = jv_null();

	for (int shrink_level = 0; shrink_level <= MAX_SHRINK_LEVEL;) {
		PROMPT_AUTO struct prompt prompt = PROMPT_EMPTY;

		if (prompt_fill(endpoint, question, *asking->record, shrink_level, &prompt, err) <
		    0)
			return -1;

		JSON_AUTO jv body = endpoint->protocol->body(endpoint, &prompt);

		if (json_equal(body, too_long) ||
		    (endpoint->window && shrink_level < MAX_SHRINK_LEVEL &&
		        !window_holds(&prompt, endpoint->window))) {
			shrink_level++;
			continue;
		}

		int outcome = send_body(asking, body, err);

		if (outcome == ANSWERED && window_was_passed(&prompt, asking->reply))
			outcome = refuse_cut_prompt(asking, &prompt, err);
		if (outcome == ANSWERED)
			return 0;
		if (outcome < 0 && !error_is(err, "context_overflow"))
			break;
		if (outcome < 0)
			json_replace(&too_long, json_take(&body));
	}
	return -1;
}

static int
show_request(
    const struct endpoint *endpoint, const struct question *question, jv *record, struct error *err)
{
	PROMPT_AUTO struct prompt prompt = PROMPT_EMPTY;

	say("would post this to %s", endpoint->shown_url);
	if (prompt_fill(endpoint, question, *record, 0, &prompt, err) < 0)
		return -1;
	json_replace(record, endpoint->protocol->body(endpoint, &prompt));
	return 0;
}

static int
check_key(const struct endpoint *endpoint, struct error *err)
{
	const struct provider *provider = &endpoint->provider;

	if (*provider->key || !provider->needs_key)
		return 0;
	if (provider->unsent)
		return fail(err, "missing_key", "there is no key for %s; set %s (%s)",
		    endpoint->shown_url, provider->key_setting, provider->unsent);
	return fail(err, "missing_key",
	    "there is no key for %s; set %s, or choose another provider as sbx-models(7) shows, "
	    "or run under llm-local",
	    endpoint->shown_url, provider->key_setting);
}

int
chat_ask(struct endpoint *endpoint, const struct question *question, jv *record,
    struct reply *reply, struct error *err)
{
	struct asking asking = { endpoint, record, reply };

	if (endpoint_resolve(endpoint, err) < 0)
		return -1;
	if (question->wants_text)
		endpoint->format = FORMAT_TEXT;
	if (endpoint->flags->dry_run)
		return show_request(endpoint, question, record, err);
	if (check_key(endpoint, err) < 0)
		return -1;
	if (*endpoint->fatal.code)
		return fail(err, endpoint->fatal.code, "not started: %s", endpoint->fatal.message);

	bool needs_model = !endpoint->model && provider_is(&endpoint->provider, "local");

	if ((!needs_model || models_pick(endpoint, err) == 0) &&
	    ask_until_it_fits(&asking, question, err) == 0)
		return 0;
	if (error_is_fatal(err))
		endpoint->fatal = *err;
	return -1;
}
