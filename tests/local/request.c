/*
 * usage: request NAME KIND
 * Sends a request of any kind to a local sandbox, as a later release's tool would, through today's
 * client.  Prints the fields of the WIRE_ENDED that answers it, or else the error.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "sandbox/client.h"

int
main(int argc, char **argv)
{
	struct sbx box = { &local_backend };
	BUF_AUTO struct buf fields = { 0 }, body = { 0 };
	struct wire_header ended;
	struct error err;

	if (argc != 3)
		return 2;
	snprintf(box.name, sizeof box.name, "%s", argv[1]);

	FD_AUTO int reply =
	    request_send(&box, strtol(argv[2], NULL, 10), 0, &fields, NULL, 0, &err);

	if (reply < 0 || request_await(reply, &box, WIRE_ENDED, &ended, &body, &err) < 0) {
		printf("%s: %s\n", err.code, err.message);
		return 1;
	}

	const struct buf named = wire_fields(&body);

	for (size_t at = 0; at < named.len; at += strlen(named.data + at) + 1)
		puts(named.data + at);
	return 0;
}
