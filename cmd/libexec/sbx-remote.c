/* sbx-remote PROVIDER TOOL: carry out one tool's requests at one cloud.  See remote/remote.h. */
#include <err.h>
#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "ops/registry.h"
#include "remote/remote.h"

#define TOOL_SOCKET 3

int
main(int argc, char **argv)
{
	const struct provider *const *provider = cloud_providers;

	while (argc == 3 && *provider && strcmp(argv[1], (*provider)->service->name) != 0)
		provider++;
	if (argc != 3 || !*provider)
		errx(STATUS_FAILED, "this program is started by the sbx- tools");
	say_name = argv[2];
	signal(SIGPIPE, SIG_IGN);
	remote_serve(*provider, TOOL_SOCKET);
	return 0;
}
