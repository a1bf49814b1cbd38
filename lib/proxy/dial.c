/* Connects to a server for the guest.  libcurl goes through the user's proxy if there is one. */
#include <curl/curl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <string.h>
#include <strings.h>

#include "base/os.h"
#include "proxy/proxy.h"

#define MAX_ADDRESSES 4

static const char *
upstream_for(const struct proxy_request *request)
{
	const char *names[] = { request->tunnel ? "https_proxy" : "http_proxy",
		request->tunnel ? "HTTPS_PROXY" : "HTTP_PROXY", "all_proxy", "ALL_PROXY" };

	for (size_t i = 0; i < COUNT(names); i++)
		if (env_value(names[i]))
			return env_value(names[i]);
	return "";
}

/*
 * The handle is never cleaned up, because that would close the socket.  This process serves only
 * one connection.
 */
static int
connect_to(const struct proxy_request *request, const char *address, struct error *err)
{
	AUTO_FREE char *url = xformat("http://%s:%d", request->target.host, request->target.port);
	AUTO_FREE char *pinned = xformat("::%s:", address ? address : "");
	curl_socket_t socket = -1;
	CURL *curl = curl_easy_init();

	if (strncasecmp(upstream_for(request), "https:", 6) == 0)
		return fail(err, "unreachable", "the host's own proxy cannot be an https:// one");
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, address ? 8L : 20L);
	curl_easy_setopt(curl, CURLOPT_PROXY, upstream_for(request));
	curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
	if (address)
		curl_easy_setopt(curl, CURLOPT_CONNECT_TO, curl_slist_append(NULL, pinned));

	CURLcode code = curl_easy_perform(curl);

	if (code != CURLE_OK ||
	    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &socket) != CURLE_OK || socket < 0)
		return fail(err, "unreachable", "%s", curl_easy_strerror(code));
	return socket;
}

static bool
format_address(const struct sockaddr *address, char text[NI_MAXHOST])
{
	return address &&
	    getnameinfo(address, sizeof(struct sockaddr_storage), text, NI_MAXHOST, NULL, 0,
	        NI_NUMERICHOST) == 0;
}

/* A public address can still belong to this machine.  If that is unknown, assume that it does. */
static bool
is_our_own(const char *address)
{
	char own[NI_MAXHOST];
	struct ifaddrs *interfaces;
	bool found = false;

	if (getifaddrs(&interfaces) < 0)
		return true;
	address += strncmp(address, "::ffff:", 7) == 0 ? 7 : 0;
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
		found |= format_address(each->ifa_addr, own) && strcmp(own, address) == 0;
	freeifaddrs(interfaces);
	return found;
}

/* Connects to the very address that was checked, so a second DNS answer cannot replace it. */
static int
connect_in_public(const struct proxy_request *request, struct error *err)
{
	const struct addrinfo wanted = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;
	char address[NI_MAXHOST];
	int socket = -1, tried = 0, code = getaddrinfo(request->target.host, NULL, &wanted, &found);

	if (code != 0)
		return fail(err, "unreachable", "%s", gai_strerror(code));
	error_set(err, "refused", "its address is not public, so a wildcard does not cover it");
	for (const struct addrinfo *each = found; each && socket < 0 && tried < MAX_ADDRESSES;
	     each = each->ai_next) {
		if (!proxy_is_public(each->ai_addr) || !format_address(each->ai_addr, address) ||
		    is_our_own(address))
			continue;

		AUTO_FREE char *literal =
		    xformat(each->ai_family == AF_INET6 ? "[%s]" : "%s", address);

		socket = connect_to(request, literal, err);
		tried++;
	}
	freeaddrinfo(found);
	return socket;
}

int
proxy_dial(const struct proxy_request *request, enum proxy_match match, struct error *err)
{
	/* A refused name is not even looked up, because a DNS query can carry data out. */
	if (match == PROXY_REFUSED)
		return fail(err, "refused", "it is not among the --allow hosts");
	return match == PROXY_BY_NAME ? connect_to(request, NULL, err)
	                              : connect_in_public(request, err);
}
