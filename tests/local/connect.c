/*
 * usage: connect NAME ADDRESS
 * Connects to a listener in a local sandbox, and prints all that it sends, or else the error.
 */
#include <fcntl.h>
#include <stdio.h>

#include "base/os.h"
#include "sandbox/stream.h"

int
main(int argc, char **argv)
{
	struct sbx box = { &local_backend };
	BUF_AUTO struct buf text = { 0 };
	struct error err;

	if (argc != 3)
		return 2;
	snprintf(box.name, sizeof box.name, "%s", argv[1]);

	FD_AUTO int stream = box_connect(&box, argv[2], NULL, &err);

	if (stream < 0) {
		printf("%s: %s\n", err.code, err.message);
		return 1;
	}
	fcntl(stream, F_SETFL, 0);
	return read_all(stream, CHUNK, &text) < 0 || fputs(buf_string(&text), stdout) < 0;
}
