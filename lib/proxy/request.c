#include <string.h>
#include <strings.h>

#include "proxy/proxy.h"

/* Returns the length of the line without its CRLF or LF. */
static size_t
line_length(const char *line)
{
	size_t len = strcspn(line, "\n");

	return len - (len > 0 && line[len - 1] == '\r');
}

static const char *
next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

static bool
is_ours_to_set(const char *header)
{
	static const char *const names[] = { "host:", "connection:", "keep-alive:", "proxy-" };

	for (size_t i = 0; i < COUNT(names); i++)
		if (strncasecmp(header, names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

static bool
is_plain_text(const char *head, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if ((unsigned char)head[i] < ' ' && head[i] != '\t' && head[i] != '\n' &&
		    !(head[i] == '\r' && i + 1 < len && head[i + 1] == '\n'))
			return false;
	return len > 0 && head[len - 1] == '\n';
}

/*
 * Sets Host to the target that was checked.  The connection closes after this request, so that a
 * second one cannot name another host.
 */
static bool
add_headers(struct proxy_request *request, const char *line)
{
	buf_format(&request->head, "Host: %s", request->target.host);
	if (request->target.port != 80)
		buf_format(&request->head, ":%d", request->target.port);
	buf_add_string(&request->head, "\r\nConnection: close\r\n");
	for (size_t len; (len = line_length(line)) > 0; line = next_line(line)) {
		size_t name = strcspn(line, ": \t\r\n");

		if (name == 0 || line[name] != ':')
			return false;
		if (!is_ours_to_set(line))
			buf_format(&request->head, "%.*s\r\n", (int)len, line);
	}
	buf_add_string(&request->head, "\r\n");
	return true;
}

bool
proxy_parse_request(const char *head, size_t len, struct proxy_request *request)
{
	if (len > PROXY_HEAD_LIMIT || !is_plain_text(head, len))
		return false;

	AUTO_FREE char *text = xformat("%.*s", (int)len, head);
	size_t method = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	const char *url = text + method + 1, *version = url + strcspn(url, " \t\r\n");

	if (method == 0 || text[method] != ' ' || line_length(version) != 9 ||
	    (strncmp(version, " HTTP/1.1", 9) != 0 && strncmp(version, " HTTP/1.0", 9) != 0))
		return false;
	request->tunnel = strncmp(text, "CONNECT ", 8) == 0;
	if (request->tunnel)
		return proxy_parse_target(url, version - url, &request->target) &&
		    request->target.port;
	if (strncasecmp(url, "http://", 7) != 0)
		return false;

	const char *authority = url + 7, *path = authority + strcspn(authority, "/? ");

	if (!proxy_parse_target(authority, path - authority, &request->target))
		return false;
	request->target.port = request->target.port ? request->target.port : 80;
	buf_format(&request->head, "%.*s %s%.*s\r\n", (int)method, text, *path == '/' ? "" : "/",
	    (int)(version + 9 - path), path);
	return add_headers(request, next_line(version));
}
