/*
 * Prints what the proxy would decide, so that no test has to connect to an address.
 *
 * usage: rules public ADDRESS... | rules match RULE HOST:PORT...
 */
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "proxy/proxy.h"

static const char *
is_public(const char *address)
{
	const struct addrinfo numeric = { .ai_flags = AI_NUMERICHOST };
	struct addrinfo *found;

	if (getaddrinfo(address, NULL, &numeric, &found) != 0)
		return "malformed";

	bool public = proxy_is_public(found->ai_addr);

	freeaddrinfo(found);
	return public ? "yes" : "no";
}

static const char *
match(const char *rule, const char *text)
{
	static const char *const names[] = {
		[PROXY_REFUSED] = "no", [PROXY_BY_WILDCARD] = "wildcard", [PROXY_BY_NAME] = "name"
	};
	struct proxy_target target;

	if (!proxy_parse_target(text, strlen(text), &target))
		return "malformed";
	return names[proxy_match(&(struct strvec){ &rule, 1 }, &target)];
}

int
main(int argc, char **argv)
{
	bool matching = argc > 2 && strcmp(argv[1], "match") == 0;

	for (int i = 2 + matching; i < argc; i++)
		puts(matching ? match(argv[2], argv[i]) : is_public(argv[i]));
	return 0;
}
