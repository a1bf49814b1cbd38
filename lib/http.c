#include "http.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "text.h"

struct exchange {
	const struct http_request *request;
	struct http_response *response;
	bool exact_wait;
};

static size_t
take_body(char *bytes, size_t one, size_t len, void *data)
{
	const struct exchange *exchange = data;
	struct buf *body = &exchange->response->body;

	if (one * len > exchange->request->limit - body->len)
		return 0;
	buf_add(body, bytes, len);
	if (exchange->request->progress)
		exchange->request->progress(body);
	return len;
}

/* libcurl reads Retry-After too, but not its fractions, nor the retry-after-ms that outranks it. */
static size_t
take_header(char *bytes, size_t one, size_t len, void *data)
{
	struct exchange *exchange = data;
	AUTO_FREE char *line = xformat("%.*s", (int)(one * len), bytes);
	bool in_ms = strncasecmp(line, "retry-after-ms:", 15) == 0;
	char *end;

	if (!in_ms && (exchange->exact_wait || strncasecmp(line, "retry-after:", 12) != 0))
		return len;

	const char *value = strchr(line, ':') + 1;
	double wait = strtod(value, &end) * (in_ms ? 1 : 1000);

	if (end != value && strchr("\r\n", *end) && wait >= 0 && wait < 1e12) {
		exchange->response->retry_after_ms = (long long)wait;
		exchange->exact_wait = in_ms;
	}
	return len;
}

static int
transport_failure(CURLcode code, const char *detail, struct error *err)
{
	if (code == CURLE_WRITE_ERROR)
		return fail(err, "too_large", "the response is too large");
	error_set(err, "unreachable", "%s", *detail ? detail : curl_easy_strerror(code));
	err->retryable = code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE;
	return -1;
}

void
http_prepare(void *curl, const char *url, long long timeout_ms)
{
	/* The curl program reads these, but the library does not. */
	const char *file =
	    getenv("CURL_CA_BUNDLE") ? getenv("CURL_CA_BUNDLE") : getenv("SSL_CERT_FILE");

	if (file && *file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, file);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "sbx/" SBX_VERSION);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)timeout_ms);
}

int
http_post(const struct http_request *request, struct http_response *response, struct error *err)
{
	static char detail[CURL_ERROR_SIZE];
	static CURL *curl; /* kept, so that a batch reuses its connection */
	struct exchange exchange = { request, response, false };
	struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
	curl_off_t wait_s = 0, connected = 0;

	if (!headers || (!curl && !(curl = curl_easy_init())))
		return fail(err, "io_error", "cannot start libcurl");
	for (size_t i = 0; i < request->headers.count; i++)
		curl_slist_append(headers, request->headers.at[i]);
	buf_resize(&response->body, 0);
	response->retry_after_ms = -1;
	http_prepare(curl, request->url, request->timeout_ms);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->len);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buf_string(request->body));
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);

	CURLcode code = curl_easy_perform(curl);

	curl_slist_free_all(headers);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait_s);
	curl_easy_getinfo(curl, CURLINFO_PRETRANSFER_TIME_T, &connected);
	if (response->retry_after_ms < 0 && wait_s > 0 && wait_s < 1000000000)
		response->retry_after_ms = wait_s * 1000;
	/* A connection that was never made is not a slow answer. */
	if (code == CURLE_OPERATION_TIMEDOUT && connected)
		return fail(err, "timed_out", "%s", detail);
	return code == CURLE_OK ? 0 : transport_failure(code, detail, err);
}

static char *
part_of(CURLU *url, CURLUPart part)
{
	char *theirs = NULL;

	curl_url_get(url, part, &theirs, 0);

	char *ours = xformat("%s", theirs ? theirs : "");

	curl_free(theirs);
	return ours;
}

static void
release_url(CURLU **url)
{
	curl_url_cleanup(*url);
}

char *
http_resolve(const char *base, const char *link)
{
	__attribute__((cleanup(release_url))) CURLU *parts = curl_url();
	AUTO_FREE char *bare = text_trim(link, strcspn(link, "#"));
	size_t name = strcspn(bare, ":/?");

	/* libcurl would take "mailto:x" for a relative path. */
	if ((bare[name] == ':' && bare[name + 1] != '/') ||
	    curl_url_set(parts, CURLUPART_URL, base, 0) != CURLUE_OK ||
	    (*bare && curl_url_set(parts, CURLUPART_URL, bare, CURLU_ALLOW_SPACE) != CURLUE_OK))
		return NULL;
	curl_url_set(parts, CURLUPART_FRAGMENT, NULL, 0);

	AUTO_FREE char *scheme = part_of(parts, CURLUPART_SCHEME),
	               *user = part_of(parts, CURLUPART_USER);
	AUTO_FREE char *path = part_of(parts, CURLUPART_PATH);

	/* A server may read %2e%2e as "..", which would lead out of a crawl's folder. */
	if (*user || strcasestr(path, "%2e") ||
	    (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
		return NULL;
	return part_of(parts, CURLUPART_URL);
}

int
http_join(const char *base, const char *suffix, char **url, char **shown, struct error *err)
{
	__attribute__((cleanup(release_url))) CURLU *parts = curl_url();
	bool parsed = curl_url_set(parts, CURLUPART_URL, base, 0) == CURLUE_OK;
	AUTO_FREE char *scheme = part_of(parts, CURLUPART_SCHEME),
	               *path = part_of(parts, CURLUPART_PATH);
	size_t len = strlen(path), suffix_len = strlen(suffix);

	if (!parsed || (strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0))
		return fail(err, "usage", "it must be a URL that starts with http:// or https://");
	while (len > 0 && path[len - 1] == '/')
		path[--len] = '\0';

	bool complete = len >= suffix_len && strcmp(path + len - suffix_len, suffix) == 0;
	AUTO_FREE char *joined = xformat("%s%s", path, complete ? "" : suffix);

	curl_url_set(parts, CURLUPART_PATH, joined, 0);
	*url = part_of(parts, CURLUPART_URL);
	curl_url_set(parts, CURLUPART_USER, NULL, 0);
	curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0);
	curl_url_set(parts, CURLUPART_QUERY, NULL, 0);
	*shown = part_of(parts, CURLUPART_URL);
	return 0;
}
