/* The proxy's request: whatever passes names one plain host, and forwards one Host header. */
#include <string.h>

#include "fuzz.h"
#include "proxy/proxy.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *rule = "*.a.org";
	struct proxy_request request = { 0 };
	const char *host = request.target.host;

	if (proxy_parse_request((const char *)data, size, &request)) {
		const char *head = buf_string(&request.head), *header = strcasestr(head, "\nHost:");

		REQUIRE(*host && !strpbrk(host, "/@ \r\n?#%\\") && request.target.port > 0 &&
		    request.target.port < 65536);
		REQUIRE(request.tunnel || (header && !strcasestr(header + 1, "\nHost:")));
		REQUIRE(request.tunnel || strstr(head, "\r\n\r\n") == head + request.head.len - 4);
		REQUIRE(!proxy_match(&(struct strvec){ &rule, 1 }, &request.target) ||
		    strcmp(host + strlen(host) - 6, ".a.org") == 0);
	}
	buf_release(&request.head);
	return 0;
}
