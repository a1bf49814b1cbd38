/* sbx-keeper: build a local sandbox, route its requests, and end it.  See local/processes.h. */
#include <err.h>

#include "local/keeper/keeper.h"

int
main(void)
{
	struct error err;

	if (keeper_run(&err) < 0)
		errx(STATUS_FAILED, "%s", err.message);
	return 0;
}
