/* HTTP through libcurl.  TLS is verified, and redirects are not followed, so keys cannot stray. */
#pragma once
#include "base/buf.h"

/* One part of a multipart form.  A list of them ends with { 0 }. */
struct http_part {
	const char *name, *bytes;
	size_t len;
	const char *file_name;
};

struct http_request {
	const char *url;
	struct strvec headers;
	const struct buf *body;
	long long timeout_ms;
	size_t limit;                               /* of the response's body */
	void (*progress)(const struct buf *so_far); /* may be NULL */
	const char *method;                         /* NULL for POST */
	const struct http_part *parts;              /* in place of the body */
	bool once;         /* never resend, even if a reused connection turns out to be dead */
	int abort_fd;      /* if not 0, the request fails as "interrupted" when this can be read */
	long long idle_ms; /* if not 0, how long a body that has begun may be silent */
	bool direct;       /* use no proxy */
};

struct http_response {
	long status;
	struct buf body;
	long long retry_after_ms; /* -1 if the server named no wait */
	bool sent;                /* the server may have got the request, even after a failure */
};

/* Fails only if no whole response came: as unreachable, timed_out, stalled or too_large. */
int http_send(
    const struct http_request *request, struct http_response *response, struct error *err);
/* Returns a copy of the URL with one more query parameter.  The caller frees it. */
char *http_with_query(const char *url, const char *name, const char *value);
bool http_is_loopback(const char *url);
/* Fails unless the key can go into a header. */
int http_check_key(const char *key, struct error *err);
/* Sets what all our requests share, on one of libcurl's handles. */
void http_prepare(void *curl, const char *url, long long timeout_ms);
/*
 * Returns the link as an absolute URL without its fragment, for the caller to free.  Returns NULL
 * if the link is not http or https, or if it has a login.
 */
char *http_resolve(const char *base, const char *link);
/*
 * Appends suffix to the URL's path, unless the path already ends with it.  *shown gets the same URL
 * without its login and query.
 */
int http_join(const char *base, const char *suffix, char **url, char **shown, struct error *err);
