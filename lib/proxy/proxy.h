/*
 * The proxy behind --allow.  It listens on the sandbox's loopback and connects from the host, so it
 * is the guest's only route to the network.  Its requests come from the guest, and are not trusted.
 */
#pragma once
#include <sys/socket.h>

#include "base/buf.h"

#define PROXY_PORT 3128
#define PROXY_HEAD_LIMIT 32768

/*
 * The host is a lower-case name, an IPv4 address, or an IPv6 address in brackets.  In a rule it may
 * start with "*.".
 */
struct proxy_target {
	char host[256];
	int port; /* In a rule, 0 means 80 and 443. */
};

/* rules.c: pure functions. */
bool proxy_parse_target(const char *text, size_t len, struct proxy_target *target);
int proxy_parse_rule(const char *text, struct proxy_target *rule, struct error *err);
enum proxy_match { PROXY_REFUSED, PROXY_BY_WILDCARD, PROXY_BY_NAME };
enum proxy_match proxy_match(const struct strvec *rules, const struct proxy_target *target);
/* Returns false for loopback, private, link-local and all other addresses outside the internet. */
bool proxy_is_public(const struct sockaddr *address);

/* request.c: also pure. */
struct proxy_request {
	struct proxy_target target;
	bool tunnel;     /* CONNECT, as opposed to plain HTTP */
	struct buf head; /* for plain HTTP, the head to send to the server */
};
/* Parses a request's head, including its final blank line. */
bool proxy_parse_request(const char *head, size_t len, struct proxy_request *request);

/* dial.c: returns a connected socket, or fails as "refused" or "unreachable". */
int proxy_dial(const struct proxy_request *request, enum proxy_match match, struct error *err);

/* relay.c: serves one connection to its end. */
void proxy_serve(int guest, const struct strvec *rules);
