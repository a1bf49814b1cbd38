#include <arpa/inet.h>
#include <ctype.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/secrets.h"
#include "proxy/proxy.h"

static bool
is_name(const char *host)
{
	return *host && *host != '.' && !strstr(host, "..") &&
	    !host[strspn(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_")];
}

/* Rewrites the address in its one canonical spelling, so that it can be compared. */
static bool
is_bracketed_address(char *host, size_t room)
{
	char *end = host + strlen(host) - 1, canonical[INET6_ADDRSTRLEN];
	struct in6_addr address;

	if (*host != '[' || *end != ']')
		return false;
	*end = '\0';
	return inet_pton(AF_INET6, host + 1, &address) == 1 &&
	    inet_ntop(AF_INET6, &address, canonical, sizeof canonical) &&
	    snprintf(host, room, "[%s]", canonical) > 0;
}

bool
proxy_parse_target(const char *text, size_t len, struct proxy_target *target)
{
	char *host = target->host;

	if (len == 0 || len >= sizeof target->host || memchr(text, '\0', len))
		return false;
	*target = (struct proxy_target){ 0 };
	for (size_t i = 0; i < len; i++)
		host[i] = (char)tolower((unsigned char)text[i]);

	char *colon = strrchr(host, ':');

	if (colon && !strchr(colon, ']')) {
		size_t digits = strspn(colon + 1, "0123456789");

		target->port =
		    digits <= 5 && !colon[1 + digits] ? (int)strtol(colon + 1, NULL, 10) : 0;
		if (target->port < 1 || target->port > 65535)
			return false;
		*colon = '\0';
	}
	if (*host == '[')
		return is_bracketed_address(host, sizeof target->host);
	if (!is_name(host))
		return false;
	if (host[strlen(host) - 1] == '.')
		host[strlen(host) - 1] = '\0';
	return true;
}

int
proxy_parse_rule(const char *text, struct proxy_target *rule, struct error *err)
{
	size_t star = strncmp(text, "*.", 2) == 0 ? 2 : 0;

	if (strlen(text) > 253 || !proxy_parse_target(text + star, strlen(text + star), rule) ||
	    (star && *rule->host == '[')) {
		AUTO_FREE char *shown = without_passwords(text);

		return fail(err, "usage",
		    "--allow needs HOST[:PORT], such as pypi.org, '*.hf.co' or localhost:8000, not '%.200s'",
		    shown);
	}
	memmove(rule->host + star, rule->host, strlen(rule->host) + 1);
	memcpy(rule->host, "*.", star);
	return 0;
}

enum proxy_match
proxy_match(const struct strvec *rules, const struct proxy_target *target)
{
	enum proxy_match best = PROXY_REFUSED;
	size_t len = strlen(target->host);
	struct proxy_target rule;
	struct error ignored;

	for (size_t i = 0; i < rules->count; i++) {
		if (proxy_parse_rule(rules->at[i], &rule, &ignored) < 0 ||
		    (rule.port ? rule.port != target->port
		               : target->port != 80 && target->port != 443))
			continue;
		if (strcmp(rule.host, target->host) == 0)
			return PROXY_BY_NAME;

		size_t suffix = strlen(rule.host) - 1;

		if (*rule.host == '*' && len > suffix &&
		    strcmp(target->host + len - suffix, rule.host + 1) == 0)
			best = PROXY_BY_WILDCARD;
	}
	return best;
}

struct network {
	unsigned char prefix[16];
	int bits;
};

static bool
is_in(const unsigned char *address, const struct network *networks, size_t count)
{
	for (const struct network *net = networks; net < networks + count; net++) {
		int whole = net->bits / 8, rest = net->bits % 8;

		if (memcmp(address, net->prefix, whole) == 0 &&
		    (!rest || (address[whole] ^ net->prefix[whole]) >> (8 - rest) == 0))
			return true;
	}
	return false;
}

/* These are IANA's special-purpose ranges, multicast, and the address of Azure's host agent. */
static bool
is_public_v4(const unsigned char *address)
{
	static const struct network closed[] = { { { 0 }, 8 }, { { 10 }, 8 }, { { 100, 64 }, 10 },
		{ { 127 }, 8 }, { { 168, 63, 129, 16 }, 32 }, { { 169, 254 }, 16 },
		{ { 172, 16 }, 12 }, { { 192, 0, 0 }, 24 }, { { 192, 0, 2 }, 24 },
		{ { 192, 88, 99 }, 24 }, { { 192, 168 }, 16 }, { { 198, 18 }, 15 },
		{ { 198, 51, 100 }, 24 }, { { 203, 0, 113 }, 24 }, { { 224 }, 3 } };

	return !is_in(address, closed, COUNT(closed));
}

static bool
is_public_v6(const unsigned char *address)
{
	/* Mapped and NAT64 addresses lead to the IPv4 address at their end. */
	static const struct network wrapping[] = { { { [10] = 0xff, 0xff }, 96 },
		{ { 0, 0x64, 0xff, 0x9b }, 96 } };
	static const struct network global = { { 0x20 }, 3 };
	/*
	 * These are the ranges for Teredo and similar protocols, for documentation, and for 6to4.
	 */
	static const struct network closed[] = { { { 0x20, 0x01 }, 23 },
		{ { 0x20, 0x01, 0x0d, 0xb8 }, 32 }, { { 0x20, 0x02 }, 16 },
		{ { 0x3f, 0xff }, 20 } };

	if (is_in(address, wrapping, COUNT(wrapping)))
		return is_public_v4(address + 12);
	return is_in(address, &global, 1) && !is_in(address, closed, COUNT(closed));
}

bool
proxy_is_public(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return is_public_v4(
		    (const unsigned char *)&((const struct sockaddr_in *)address)->sin_addr);
	return address->sa_family == AF_INET6 &&
	    is_public_v6(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
}
