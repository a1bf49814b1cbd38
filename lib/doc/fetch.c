#include "doc/fetch.h"

#include <curl/curl.h>
#include <sys/param.h>

#include "base/os.h"
#include "http/http.h"

#define PAGE_TIMEOUT_MS 20000

static size_t
take_body(char *bytes, size_t one, size_t len, void *data)
{
	struct fetch *fetch = data;

	if (one * len > fetch->limit - fetch->body.len)
		return 0;
	buf_add(&fetch->body, bytes, len);
	return len;
}

static void
add_info(CURL *curl, CURLINFO which, struct buf *to)
{
	const char *text = NULL;

	curl_easy_getinfo(curl, which, &text);
	buf_add_string(to, text ? text : "");
}

static void
finish(CURL *curl, CURLcode code)
{
	struct fetch *fetch = NULL;

	curl_easy_getinfo(curl, CURLINFO_PRIVATE, &fetch);
	if (code != CURLE_OK) {
		buf_add_string(&fetch->failure,
		    code == CURLE_WRITE_ERROR ? "it passes --max-page-size"
		                              : curl_easy_strerror(code));
		return;
	}
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &fetch->status);
	add_info(curl, CURLINFO_CONTENT_TYPE, &fetch->type);
	add_info(curl, CURLINFO_REDIRECT_URL, &fetch->location);
	buf_format(&fetch->failure, "HTTP %ld", fetch->status);
}

void
fetch_all(struct fetch *fetches, int count, long long deadline)
{
	static CURLM *multi; /* kept, with its connections */
	CURL *handles[FETCH_AT_ONCE];
	int running, left;

	multi = multi ? multi : curl_multi_init();
	for (int i = 0; i < count; i++) {
		CURL *curl = handles[i] = curl_easy_init();

		http_prepare(
		    curl, fetches[i].url, MAX(1, MIN(ms_until(deadline), PAGE_TIMEOUT_MS)));
		curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
		curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
		curl_easy_setopt(curl, CURLOPT_WRITEDATA, &fetches[i]);
		curl_easy_setopt(curl, CURLOPT_PRIVATE, &fetches[i]);
		curl_multi_add_handle(multi, curl);
	}
	while (curl_multi_perform(multi, &running) == CURLM_OK && running)
		curl_multi_poll(multi, NULL, 0, 1000, NULL);
	for (const CURLMsg *message; (message = curl_multi_info_read(multi, &left));)
		finish(message->easy_handle, message->data.result);
	for (int i = 0; i < count; i++) {
		curl_multi_remove_handle(multi, handles[i]);
		curl_easy_cleanup(handles[i]);
	}
}

void
fetch_release(struct fetch *fetch)
{
	buf_release(&fetch->body);
	buf_release(&fetch->type);
	buf_release(&fetch->location);
	buf_release(&fetch->failure);
}
