/* Sends requests to a cloud service, and retries them. */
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
#define GUEST_WAIT_MS 20000
/* Some services keep only 512 KiB of a command's output.  Two streams in base64 must fit that. */
#define GUEST_OUTPUT (160 << 10)

struct cloud
cloud_new(const struct provider *provider)
{
	return (struct cloud){ provider, provider->service->name, .cancel_fd = -1,
		.owned = jv_object(), .ready_machine = jv_null(), .max_wait_ms = GUEST_WAIT_MS,
		.max_output = GUEST_OUTPUT };
}

void
cloud_release(struct cloud *cloud)
{
	free(cloud->url);
	free(cloud->key);
	json_release(&cloud->owned);
	json_release(&cloud->ready_machine);
	buf_release(&cloud->call_script);
}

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
api_may_trust(const struct cloud *cloud, const char *url)
{
	return is_secure(url) || (!is_secure(cloud->url) && strncasecmp(url, "http://", 7) == 0);
}

int
api_start(struct cloud *cloud, struct error *err)
{
	const struct service *service = cloud->provider->service;

	if (!cloud->url) {
		cloud->url = first_set(service->url_variables, service->default_url);
		cloud->key = first_set(service->key_variables, NULL);
	}
	for (size_t len = strlen(cloud->url); len && cloud->url[len - 1] == '/';)
		cloud->url[--len] = '\0';
	if (!api_may_trust(cloud, cloud->url) || strpbrk(cloud->url, "?#@"))
		return fail(err, "usage", "%s must be a plain https:// or http:// URL",
		    service->url_variables[0]);
	if (!cloud->key)
		return fail(err, "missing_key", "there is no key for %s; set %s", cloud->name,
		    service->key_variables[0]);
	return http_check_key(cloud->key, err);
}

char *
api_account(const struct cloud *cloud)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	AUTO_FREE char *both = xformat("%s %s", cloud->url, cloud->key);

	return xformat("%s", SHA256Data((const uint8_t *)both, strlen(both), digest));
}

char *
api_quote(const struct cloud *cloud, const char *text)
{
	struct buf safe = { 0 };

	buf_add_string(&safe, text);
	text_hide(&safe, cloud->key);
	return safe.data;
}

int
api_sleep(const struct cloud *cloud, long long ms, struct error *err)
{
	if (poll(&(struct pollfd){ cloud->cancel_fd, POLLIN, 0 }, 1, (int)ms) > 0)
		return fail(err, "interrupted", "the tool gave up");
	return 0;
}

bool
is_cancelled(const struct cloud *cloud)
{
	struct error ignored;

	return api_sleep(cloud, 0, &ignored) < 0;
}

/* The wait varies a little, so that the workers of a batch do not all retry at once. */
int
api_back_off(const struct cloud *cloud, int failures, struct error *err)
{
	long long ms = 50LL << failures;

	return api_sleep(cloud, ms + ms * (now_ms() % 50) / 100, err);
}

static int
take_answer(
    struct cloud *cloud, const struct call *call, struct http_response *response, struct error *err)
{
	struct buf *body = &response->body;

	if (call->bytes)
		buf_add(call->bytes, body->data, body->len);
	if (!call->reply ||
	    (json_parse(body->data, body->len, call->reply, NULL) == 0 &&
	        json_is(*call->reply, JSON_OBJECT | JSON_ARRAY)))
		return 0;
	cloud->last.unsure = true;
	text_hide(body, cloud->key);
	return fail(err, "provider_error", "the answer of %s is not JSON; check %s: %.200s",
	    cloud->name, cloud->provider->service->url_variables[0], buf_string(body));
}

/* On failure, sets *wait_ms to the wait that the server asked for, or to -1. */
static int
send_once(struct cloud *cloud, const struct call *call, const struct http_request *request,
    long long *wait_ms, struct error *err)
{
	struct http_response response = { 0 };
	int status = http_send(request, &response, err);
	long code = response.status;

	cloud->last = (struct api_outcome){ status < 0 ? 0 : code };
	*wait_ms = response.retry_after_ms;
	if (status < 0) {
		bool retryable = err->retryable || error_is(err, "timed_out");

		if (!error_is(err, "interrupted"))
			error_set(err, "provider_unreachable", "no answer from %s: %s", cloud->url,
			    err->message);
		err->retryable = retryable;
		cloud->last.unsure = cloud->last.ongoing = response.sent;
	} else if (code >= 200 && code < 300) {
		status = take_answer(cloud, call, &response, err);
	} else {
		text_hide(&response.body, cloud->key);

		long long asked_ms = refusal_explain(cloud, code, &response.body, err);

		*wait_ms = asked_ms >= 0 ? asked_ms : *wait_ms;
		cloud->last.unsure = code >= 500 || code == 408;
		cloud->last.ongoing = cloud->last.unsure && code != 500 && code != 503;
		status = -1;
	}
	buf_release(&response.body);
	if (status < 0)
		error_hide(err, cloud->key);
	return status;
}

int
api_call(struct cloud *cloud, const struct call *call, struct error *err)
{
	AUTO_FREE char *path = call->path,
	               *url = xformat("%s%s", *path == '/' ? cloud->url : "", path);
	AUTO_FREE char *authority = xformat("%s%s", cloud->provider->key_header, cloud->key);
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
		.abort_fd = cloud->cancel_fd < 0 || call->must_finish ? 0 : cloud->cancel_fd };

	for (int failures = 1; send_once(cloud, call, &request, &wait_ms, err) < 0; failures++) {
		if (!err->retryable || (call->once && cloud->last.unsure) ||
		    failures == MAX_FAILURES || wait_ms > LONGEST_WAIT_MS)
			return -1;
		if (wait_ms >= 1000)
			say("retrying in %.0f s: %s", (double)wait_ms / 1000, err->message);

		int slept = wait_ms >= 0
		    ? api_sleep(cloud, wait_ms, err)
		    : api_back_off(cloud, failures + (cloud->last.status == 429 ? 3 : 0), err);

		if (slept < 0)
			return -1;
	}
	return 0;
}

int
api_unknown_list(const struct cloud *cloud, jv part, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, part);
	text_hide(&text, cloud->key);
	return fail(err, "provider_error", "the list of %s has an unknown shape; check %s: %.200s",
	    cloud->name, cloud->provider->service->url_variables[0], buf_string(&text));
}

int
api_page(struct cloud *cloud, const struct paging *paging, jv *cursor, jv *page, struct error *err)
{
	JSON_AUTO jv reply = jv_null();
	bool is_first = !json_length(*cursor);

	if (api(cloud, err, "GET",
	        is_first
	            ? xformat("%s", paging->path)
	            : http_with_query(paging->path, paging->parameter, json_string(*cursor, "")),
	        .reply = &reply) < 0)
		return -1;
	json_replace(page, jv_copy(json_at(reply, paging->items)));
	json_replace(cursor, paging->parameter ? jv_copy(json_at(reply, paging->next)) : jv_null());
	if ((json_is(*page, JSON_ARRAY) || (paging->is_empty && paging->is_empty(reply))) &&
	    (!json_has(*cursor, "") || json_is(*cursor, JSON_STRING)))
		return 0;
	return api_unknown_list(cloud, reply, err);
}
