/*
 * Sends one HTTP request, and prints the status of the answer.  tests/tool/http.bats uses it.
 *
 * usage: http METHOD URL BODY
 */
#include <stdio.h>
#include <string.h>

#include "http/http.h"

int
main(int argc, char **argv)
{
	if (argc != 4)
		return 2;

	const struct buf body = { argv[3], strlen(argv[3]) };
	const struct http_request request = { argv[2], .body = &body, .timeout_ms = 60000,
		.limit = 1 << 20, .method = argv[1] };
	struct http_response response = { 0 };
	struct error err;
	int status = http_send(&request, &response, &err);

	if (status < 0)
		fprintf(stderr, "%s\n", err.message);
	else
		printf("%ld\n", response.status);
	buf_release(&response.body);
	return status < 0;
}
