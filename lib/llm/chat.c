#include "llm/chat.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "http.h"
#include "llm/failure.h"
#include "llm/request.h"
#include "os.h"
#include "text.h"

#define RESPONSE_LIMIT (64 << 20)
#define LONGEST_WAIT_MS 120000
#define MAX_SQUEEZE 5

static void
show_progress(const struct buf *so_far)
{
	static long long next;
	char words[64];

	if (now_ms() < next)
		return;
	next = now_ms() + 200;
	snprintf(words, sizeof words, "the model is answering (%zu kB)", so_far->len / 1000);
	say_progress(words);
}

static int
post(const struct endpoint *endpoint, const struct buf *body, struct http_response *response,
    struct error *err)
{
	AUTO_FREE char *key = xformat("%s%s", endpoint->key_header, endpoint->key);
	const char *headers[] = { "Content-Type: application/json", key };
	const struct http_request request = { endpoint->url, { headers, *endpoint->key ? 2 : 1 },
		body, endpoint->timeout_ms, RESPONSE_LIMIT, show_progress };
	int status = http_send(&request, response, err);
	bool retryable = status < 0 && err->retryable;

	say_progress("");
	if (status == 0)
		return 0;
	if (error_is(err, "unreachable"))
		error_set(err, "model_unreachable",
		    "cannot reach %s: %s; check OPENAI_BASE_URL, and that the server is running",
		    endpoint->shown_url, err->message);
	else if (error_is(err, "timed_out"))
		error_set(err, "model_timeout",
		    "%s gave no whole answer in time; see --model-timeout", endpoint->shown_url);
	else
		error_set(err, "model_error", "%s: %s", endpoint->shown_url, err->message);
	err->retryable = retryable;
	return -1;
}

static int
read_response(const struct http_response *response, struct reply *reply, struct error *err)
{
	reply_release(reply);
	if (reply_parse(&response->body, reply, err) < 0)
		return -1;
	return response->status / 100 == 2 ? 0 : fail(err, "model_error", "it gave no reason");
}

/* The server's own wish, in a header or as Gemini's retryDelay; else a doubling wait with jitter.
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
add_usage(jv *record, const struct reply *reply)
{
	jv usage = jv_copy(json_at(*record, "usage"));

	json_set(&usage, "calls", jv_number(json_number(usage, "calls") + 1));
	json_set(&usage, "prompt_tokens",
	    jv_number(json_number(usage, "prompt_tokens") + reply->prompt_tokens));
	json_set(&usage, "completion_tokens",
	    jv_number(json_number(usage, "completion_tokens") + reply->completion_tokens));
	json_set(record, "usage", usage);
}

enum { ANSWERED, ADAPTED };

/* Sends one body, and again for as long as that may help. */
static int
send_body(struct endpoint *endpoint, jv body, struct reply *reply, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, body);
	for (int retry = 0;; retry++) {
		struct http_response response = { 0 };
		bool arrived = post(endpoint, &text, &response, err) == 0;
		bool answered = arrived && read_response(&response, reply, err) == 0;

		buf_release(&response.body);
		if (answered)
			return ANSWERED;
		error_hide(err, endpoint->key);

		struct error words = *err;

		if (arrived)
			failure_classify(endpoint, response.status, reply->error, err);
		if (arrived && error_is(err, "model_error") &&
		    failure_adapt(endpoint, response.status, words.message))
			return ADAPTED;

		long long wait = wait_before_retry(&response, reply->error, err, retry);

		if (!err->retryable || retry >= endpoint->retries || wait > LONGEST_WAIT_MS)
			return -1;
		say("retrying in %.1f s: %s", (double)wait / 1000, err->message);
		poll(NULL, 0, (int)wait);
	}
}

int
chat_ask(struct endpoint *endpoint, const struct question *question, jv *record,
    struct reply *reply, struct error *err)
{
	JSON_AUTO jv body = jv_null(), too_long = jv_null();

	if (endpoint_resolve(endpoint, err) < 0)
		return -1;
	if (endpoint->dry_run) {
		say("would post this to %s", endpoint->shown_url);
		return request_body(endpoint, question, *record, 0, record, err);
	}
	if (endpoint->needs_key && !*endpoint->key)
		return fail(err, "missing_key",
		    "there is no key for %s; set OPENAI_API_KEY, or OPENAI_BASE_URL for another server, "
		    "or run under llm-local",
		    endpoint->shown_url);
	for (int squeeze = 0; squeeze <= MAX_SQUEEZE;) {
		if (request_body(endpoint, question, *record, squeeze, &body, err) < 0)
			return -1;

		int outcome =
		    json_equal(body, too_long) ? -1 : send_body(endpoint, body, reply, err);

		if (outcome == ANSWERED) {
			add_usage(record, reply);
			return 0;
		}
		if (outcome == ADAPTED)
			continue;
		if (!error_is(err, "context_overflow"))
			break;
		json_replace(&too_long, json_take(&body));
		squeeze++;
	}
	return -1;
}
