/* sbx-image REFERENCE TOOL: put one image into the cache for a tool.  See local/image/pull.h. */
#include <err.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "local/image/pull.h"
#include "wire/wire.h"

#define TOOL_SOCKET 3

int
main(int argc, char **argv)
{
	IMAGE_AUTO struct image image = NO_IMAGE;
	struct error err;
	char byte;

	if (argc != 3)
		errx(STATUS_FAILED, "this program is started by the sbx- tools");
	say_name = argv[2];
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	progress_start(TOOL_SOCKET);
	if (image_pull(argv[1], &image, &err) < 0) {
		wire_reply_error(TOOL_SOCKET, &err);
		return STATUS_FAILED;
	}
	signal(SIGTERM, SIG_DFL);
	wire_reply(TOOL_SOCKET, WIRE_STATE, 0, 0, json_string(image.about, "digest"));
	/* Our lock keeps the image from being pruned until the tool has its own, and hangs up. */
	return progress_check(&err) < 0 || read(TOOL_SOCKET, &byte, 1) < 0 ? STATUS_FAILED : 0;
}
