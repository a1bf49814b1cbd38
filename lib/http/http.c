#include "http/http.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"

struct exchange {
	const struct http_request *request;
	struct http_response *response;
	bool exact_wait;
	long long silent_at; /* when the body will have been idle for too long; 0 for never */
};

static size_t
take_body(char *bytes, size_t one, size_t len, void *data)
{
	struct exchange *exchange = data;
	struct buf *body = &exchange->response->body;

	if (one * len > exchange->request->limit - body->len)
		return 0;
	buf_add(body, bytes, len);
	if (exchange->request->idle_ms)
		exchange->silent_at = now_ms() + exchange->request->idle_ms;
	if (exchange->request->progress)
		exchange->request->progress(body);
	return len;
}

/*
 * libcurl reads Retry-After too, but it misses fractions of a second, Daytona's
 * Retry-After-THROTTLER, and retry-after-ms, which takes precedence.
 */
static size_t
take_header(char *bytes, size_t one, size_t len, void *data)
{
	struct exchange *exchange = data;
	AUTO_FREE char *line = xformat("%.*s", (int)(one * len), bytes);
	bool in_ms = strncasecmp(line, "retry-after-ms:", 15) == 0;
	char *end;

	if (!in_ms &&
	    (exchange->exact_wait || strncasecmp(line, "retry-after", 11) != 0 ||
	        !strchr(line, ':')))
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
	if (code == CURLE_AGAIN)
		return fail(err, "interrupted", "the request was given up");
	if (code == CURLE_ABORTED_BY_CALLBACK)
		detail = "the connection closed before an answer came";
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

/* libcurl calls this each time that it sends the request, so this can stop its automatic resend. */
static int
before_sending(void *data, char *their_address, char *our_address, int their_port, int our_port)
{
	const struct exchange *exchange = data;
	bool again = exchange->response->sent;

	(void)their_address, (void)our_address, (void)their_port, (void)our_port;
	exchange->response->sent = true;
	return again && exchange->request->once ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

/* Returns the multipart form, or NULL if there is none.  The caller frees it. */
static curl_mime *
set_content(CURL *curl, const struct http_request *request)
{
	curl_mime *form = request->parts ? curl_mime_init(curl) : NULL;

	for (const struct http_part *given = request->parts; given && given->name; given++) {
		curl_mimepart *part = curl_mime_addpart(form);

		curl_mime_name(part, given->name);
		curl_mime_data(part, given->bytes, given->len);
		curl_mime_filename(part, given->file_name);
	}

	bool is_post = !request->method || strcmp(request->method, "POST") == 0;

	if (form) {
		curl_easy_setopt(curl, CURLOPT_MIMEPOST, form);
	} else if (is_post || request->body->len) {
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body->len);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buf_string(request->body));
	}
	if (!is_post)
		curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	return form;
}

static bool
has_stalled(const struct exchange *exchange)
{
	return exchange->silent_at && now_ms() >= exchange->silent_at;
}

/*
 * Works like curl_easy_perform(), but also watches abort_fd, and times a silence once the body has
 * begun.  Returns CURLE_AGAIN if either of these ends the request.
 */
static CURLcode
perform(CURLM *multi, CURL *curl, const struct exchange *exchange)
{
	struct curl_waitfd stop = { exchange->request->abort_fd, CURL_WAIT_POLLIN, 0 };
	CURLcode code = CURLE_AGAIN;
	int running = 1, left;

	curl_multi_add_handle(multi, curl);
	while (!stop.revents && curl_multi_perform(multi, &running) == CURLM_OK && running &&
	    !has_stalled(exchange))
		curl_multi_poll(multi, &stop, stop.fd != 0,
		    exchange->silent_at ? MIN(ms_until(exchange->silent_at), 1000) : 1000, NULL);
	for (const CURLMsg *message; (message = curl_multi_info_read(multi, &left));)
		code = message->data.result;
	curl_multi_remove_handle(multi, curl);
	return code;
}

int
http_send(const struct http_request *request, struct http_response *response, struct error *err)
{
	static char detail[CURL_ERROR_SIZE];
	static CURLM *multi; /* kept, so that its connections are reused */
	static CURL *curl;
	struct exchange exchange = { request, response, false };
	curl_off_t wait_s = 0;

	if ((!curl && !(curl = curl_easy_init())) || (!multi && !(multi = curl_multi_init())))
		return fail(err, "io_error", "cannot start libcurl");

	struct curl_slist *headers = curl_slist_append(NULL, "Expect:");

	/* Without this, libcurl would label an empty POST as a form. */
	if (!request->parts && !request->body->len)
		curl_slist_append(headers, "Content-Type:");
	for (size_t i = 0; i < request->headers.count; i++)
		curl_slist_append(headers, request->headers.at[i]);
	buf_resize(&response->body, 0);
	response->retry_after_ms = -1;
	response->sent = false;
	http_prepare(curl, request->url, request->timeout_ms);
	if (request->direct)
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_sending);
	curl_easy_setopt(curl, CURLOPT_PREREQDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);

	curl_mime *form = set_content(curl, request);
	CURLcode code = perform(multi, curl, &exchange);

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait_s);
	curl_easy_reset(curl);
	curl_mime_free(form);
	curl_slist_free_all(headers);
	if (response->retry_after_ms < 0 && wait_s > 0 && wait_s < 1000000000)
		response->retry_after_ms = wait_s * 1000;
	if (code == CURLE_AGAIN && has_stalled(&exchange))
		return fail_for_now(err, "stalled", "the response fell silent");
	/* A timeout while connecting counts as unreachable, not as a slow answer. */
	if (code == CURLE_OPERATION_TIMEDOUT && response->sent)
		return fail(err, "timed_out", "%s", detail);
	return code == CURLE_OK ? 0 : transport_failure(code, detail, err);
}

int
http_check_key(const char *key, struct error *err)
{
	for (; *key; key++)
		if (*key < ' ' || *key > '~')
			return fail(err, "usage",
			    "the API key holds a line break or another odd character");
	return 0;
}

char *
http_with_query(const char *url, const char *name, const char *value)
{
	char *escaped = curl_easy_escape(NULL, value, 0);
	char *whole = xformat("%s%c%s=%s", url, strchr(url, '?') ? '&' : '?', name, escaped);

	curl_free(escaped);
	return whole;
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

bool
http_is_loopback(const char *url)
{
	__attribute__((cleanup(release_url))) CURLU *parts = curl_url();
	struct in_addr address;

	curl_url_set(parts, CURLUPART_URL, url, 0);

	AUTO_FREE char *host = part_of(parts, CURLUPART_HOST);

	/* A connection to the unspecified address also stays on this machine. */
	if (inet_pton(AF_INET, host, &address) == 1)
		return address.s_addr == INADDR_ANY ||
		    ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
	return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
	    strcmp(host, "[::]") == 0;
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

	/* A server may read %2e%2e as "..", which would lead out of a crawl's directory. */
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
