/* One request to the provider, repeated for as long as that is safe and may help. */
#include <poll.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"

#define ANSWER_LIMIT (32 << 20)
#define LONGEST_WAIT_MS 60000

const struct provider *provider;
struct api_last api_last;
int cancel_fd = -1;
static char *base, *key;

static char *
first_set(const char *const *variables, const char *otherwise)
{
	for (; *variables; variables++)
		if (env_value(*variables) && !text_is_blank(env_value(*variables)))
			return text_trim(env_value(*variables), strlen(env_value(*variables)));
	return otherwise ? xformat("%s", otherwise) : NULL;
}

static bool
is_secure(const char *url)
{
	return strncasecmp(url, "https://", 8) == 0;
}

bool
api_may_trust(const char *url)
{
	return is_secure(url) || (!is_secure(base) && strncasecmp(url, "http://", 7) == 0);
}

int
api_start(struct error *err)
{
	base = base ? base : first_set(provider->base_variables, provider->base);
	key = key ? key : first_set(provider->key_variables, NULL);
	for (size_t len = strlen(base); len && base[len - 1] == '/';)
		base[--len] = '\0';
	if (!api_may_trust(base) || strpbrk(base, "?#@"))
		return fail(err, "usage", "%s must be a plain https:// or http:// URL",
		    provider->base_variables[0]);
	if (!key)
		return fail(err, "missing_key", "there is no key for %s; set %s", provider->name,
		    provider->key_variables[0]);
	return http_check_key(key, err);
}

const char *
api_account(void)
{
	static char digest[SHA256_DIGEST_STRING_LENGTH];
	AUTO_FREE char *both = xformat("%s %s", base, key);

	return SHA256Data((const uint8_t *)both, strlen(both), digest);
}

char *
api_quote(const char *words)
{
	struct buf safe = { 0 };

	buf_add_string(&safe, words);
	text_hide(&safe, key);
	return safe.data;
}

int
api_sleep(long long ms, struct error *err)
{
	if (poll(&(struct pollfd){ cancel_fd, POLLIN, 0 }, 1, (int)ms) > 0)
		return fail(err, "interrupted", "the tool gave up");
	return 0;
}

bool
is_cancelled(void)
{
	struct error ignored;

	return api_sleep(0, &ignored) < 0;
}

/* With some chance in it, so that a batch does not come back all at once. */
int
api_back_off(int failures, struct error *err)
{
	long long ms = 50LL << failures;

	return api_sleep(ms + ms * (now_ms() % 50) / 100, err);
}

static int
take_answer(const struct call *call, struct http_response *response, struct error *err)
{
	struct buf *body = &response->body;

	if (call->bytes)
		buf_add(call->bytes, body->data, body->len);
	if (!call->reply ||
	    (json_parse(body->data, body->len, call->reply, NULL) == 0 &&
	        json_is(*call->reply, JSON_OBJECT | JSON_ARRAY)))
		return 0;
	api_last.unsure = true;
	text_hide(body, key);
	return fail(err, "provider_error", "the answer of %s is not JSON; check %s: %.200s",
	    provider->name, provider->base_variables[0], buf_string(body));
}

/* On failure, sets the wait that the server asked for, or -1. */
static int
send_once(const struct call *call, const struct http_request *request, long long *wait_ms,
    struct error *err)
{
	struct http_response response = { 0 };
	JSON_AUTO jv refusal = jv_null();
	int status = http_send(request, &response, err);
	long code = response.status;

	api_last = (struct api_last){ status < 0 ? 0 : code };
	*wait_ms = response.retry_after_ms;
	if (status < 0) {
		bool retryable = err->retryable || error_is(err, "timed_out");

		if (!error_is(err, "interrupted"))
			error_set(err, "provider_unreachable", "no answer from %s: %s", base,
			    err->message);
		err->retryable = retryable;
		api_last.unsure = api_last.ongoing = response.sent;
	} else if (code >= 200 && code < 300) {
		status = take_answer(call, &response, err);
	} else {
		text_hide(&response.body, key);
		failure_explain(code, &response.body, err);
		api_last.unsure = code >= 500 || code == 408;
		api_last.ongoing = api_last.unsure && code != 500 && code != 503;
		if (json_parse(response.body.data, response.body.len, &refusal, NULL) == 0 &&
		    json_number(refusal, "retryAfterS") > 0 &&
		    json_number(refusal, "retryAfterS") < 1e9)
			*wait_ms = (long long)(json_number(refusal, "retryAfterS") * 1000);
		status = -1;
	}
	buf_release(&response.body);
	if (status < 0)
		error_hide(err, key);
	return status;
}

int
api_call(const struct call *call, struct error *err)
{
	AUTO_FREE char *path = call->path, *url = xformat("%s%s", *path == '/' ? base : "", path);
	AUTO_FREE char *authority = xformat("%s%s", provider->key_header, key);
	const char *headers[] = { authority, "Accept: application/json",
		"Content-Type: application/json" };
	JSON_AUTO jv body = call->body;
	BUF_AUTO struct buf text = { 0 };
	long long wait_ms;

	if (json_is(body, JSON_OBJECT))
		json_dump(&text, body);

	const struct http_request request = { url, { headers, text.len ? 3 : 2 }, &text,
		io_timeout_ms() + call->extra_ms, ANSWER_LIMIT, .method = call->method,
		.parts = call->parts, .once = call->once,
		.abort_fd = cancel_fd < 0 ? 0 : cancel_fd };

	for (int failures = 1; send_once(call, &request, &wait_ms, err) < 0; failures++) {
		if (!err->retryable || (call->once && api_last.unsure) ||
		    failures == MAX_FAILURES || wait_ms > LONGEST_WAIT_MS)
			return -1;
		if (wait_ms >= 1000)
			say("retrying in %.0f s: %s", (double)wait_ms / 1000, err->message);

		int tool = cancel_fd;

		cancel_fd = call->tool ? call->tool : tool;

		int slept = wait_ms >= 0
		    ? api_sleep(wait_ms, err)
		    : api_back_off(failures + (api_last.status == 429 ? 3 : 0), err);

		cancel_fd = tool;
		if (slept < 0)
			return -1;
	}
	return 0;
}

int
api_page(const char *path, const char *parameter, const char *items, const char *next, jv *cursor,
    jv *page, struct error *err)
{
	JSON_AUTO jv reply = jv_null();

	if (api(err, "GET",
	        json_length(*cursor) ? http_with_query(path, parameter, json_string(*cursor, ""))
	                             : xformat("%s", path),
	        .reply = &reply) < 0)
		return -1;
	json_replace(page, jv_copy(json_at(reply, items)));
	json_replace(cursor, jv_copy(json_at(reply, next)));
	return 0;
}
