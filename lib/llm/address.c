#include "llm/address.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *
after_scheme(const char *url)
{
	return strstr(url, "://") ? strstr(url, "://") + 3 : url;
}

static const char *
path_of(const char *url)
{
	return strchrnul(after_scheme(url), '/');
}

/*
 * Completes HOST, :PORT or HOST:PORT to a URL, as Ollama's clients do.  A missing port becomes the
 * row's usual one, unless the text has a scheme, whose default port then applies.
 */
static char *
complete_host(jv row, const char *given)
{
	const char *start = given + strspn(given, "\"'");
	AUTO_FREE char *text = text_trim(start, strcspn(start, "\"'"));
	const char *host = after_scheme(text), *path = path_of(text);
	const char *usual = strchrnul(after_scheme(json_string(row, "base_url")), ':');
	const char *colon = memrchr(host, ':', path - host);
	bool bare_ipv6 = *host != '[' && colon && strchr(host, ':') != colon;
	bool has_port = colon && !bare_ipv6 && path[-1] != ']';
	BUF_AUTO struct buf url = { 0 };

	buf_format(&url, "%.*s%s", (int)(host - text), text, host == text ? "http://" : "");
	if (host == path || (has_port && colon == host))
		buf_add_string(&url, "127.0.0.1");
	buf_format(&url, bare_ipv6 ? "[%.*s]" : "%.*s", (int)(path - host), host);
	if (!has_port && host == text)
		buf_add(&url, usual, strcspn(usual, "/"));
	return xformat("%s%s", url.data, path);
}

static bool
ends_with(const char *text, size_t len, const char *ending)
{
	return len >= strlen(ending) && text_starts(text + len - strlen(ending), ending);
}

char *
address_on(jv row, const char *server)
{
	AUTO_FREE char *url = json_equal(json_at(row, "local"), jv_true())
	    ? complete_host(row, server)
	    : xformat("%s", server);
	const char *path = json_has(row, "path") ? json_string(row, "path")
	                                         : path_of(json_string(row, "base_url"));
	const char *query = strchrnul(url, '?');
	size_t len = query - url;

	while (len > 0 && url[len - 1] == '/')
		len--;
	/* People also paste a whole base URL, or the URL of a request. */
	if (ends_with(url, len, path) || ends_with(url, len, "/v1") ||
	    ends_with(url, len, "/chat/completions") || ends_with(url, len, "/v1/messages") ||
	    strstr(url, "/openai/deployments/"))
		path = "";
	return xformat("%.*s%s%s", (int)len, url, path, query);
}

bool
address_is_under(const char *url, const char *base)
{
	return *base && text_starts(url, base) && strchr("/", url[strlen(base)]);
}
