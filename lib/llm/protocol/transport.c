#include "llm/protocol/transport.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "llm/protocol/protocol.h"

#define RESPONSE_LIMIT (64 << 20)
#define LIST_TIMEOUT_MS 10000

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
send_with_key(const struct endpoint *endpoint, struct http_request request,
    struct http_response *response, struct error *err)
{
	/* Azure's older addresses take the key in a header of their own. */
	AUTO_FREE char *key = xformat("%s %s",
	    strstr(endpoint->shown_url, "/openai/deployments/") ? "api-key:"
	                                                        : "Authorization: Bearer",
	    endpoint->provider.key);
	STRVEC_AUTO struct strvec headers = { 0 };

	if (request.body->len)
		strvec_add(&headers, "Content-Type: application/json");
	if (*endpoint->provider.key)
		strvec_add(&headers, key);
	if (endpoint->protocol->header)
		strvec_add(&headers, endpoint->protocol->header);
	request.headers = headers;
	request.limit = RESPONSE_LIMIT;
	request.direct = provider_is(&endpoint->provider, "local") && http_is_loopback(request.url);
	return http_send(&request, response, err);
}

int
transport_post(const struct endpoint *endpoint, const struct buf *body,
    struct http_response *response, struct error *err)
{
	const struct http_request request = { endpoint->url, .body = body,
		.timeout_ms = endpoint->flags->timeout_ms, .progress = show_progress,
		.idle_ms = endpoint->streaming == NO_STREAM ? 0 : endpoint->flags->idle_ms };
	int status = send_with_key(endpoint, request, response, err);
	bool retryable = status < 0 && err->retryable;

	say_progress("");
	if (status == 0)
		return 0;
	if (error_is(err, "unreachable"))
		error_set(err, "model_unreachable",
		    "cannot reach %s: %s; check %s, and that the server is running",
		    endpoint->shown_url, err->message, endpoint->provider.address_setting);
	else if (error_is(err, "timed_out"))
		error_set(err, "model_timeout",
		    "%s gave no whole answer in time; see --model-timeout", endpoint->shown_url);
	else if (error_is(err, "stalled"))
		error_set(err, "model_timeout", "%s fell silent in mid-reply; see --model-idle",
		    endpoint->shown_url);
	else
		error_set(err, "model_error", "%s: %s", endpoint->shown_url, err->message);
	err->retryable = retryable;
	return -1;
}

jv
transport_list_models(const struct endpoint *endpoint)
{
	const char *query = strchrnul(endpoint->url, '?');
	AUTO_FREE char *url = xformat("%.*s/models%s",
	    (int)(query - endpoint->url - strlen(endpoint->protocol->path)), endpoint->url, query);
	const struct http_request request = { url, .body = &(struct buf){ 0 }, .method = "GET",
		.timeout_ms = MIN(endpoint->flags->timeout_ms, LIST_TIMEOUT_MS) };
	struct http_response response = { 0 };
	JSON_AUTO jv list = jv_null();
	struct error ignored;

	if (send_with_key(endpoint, request, &response, &ignored) == 0 && response.status == 200)
		json_parse(response.body.data, response.body.len, &list, NULL);
	buf_release(&response.body);

	/* Ollama's data is null while it has no model. */
	bool listed = json_is(json_at(list, "data"), JSON_ARRAY) ||
	    !strcmp(json_string(list, "object"), "list");
	jv names = listed ? jv_array() : jv_null();

	JSON_EACH (each, json_at(list, "data"))
		if (*json_string(each.value, "id"))
			json_push(&names, jv_copy(json_at(each.value, "id")));
	return names;
}
