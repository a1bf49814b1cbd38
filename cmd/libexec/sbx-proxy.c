/* sbx-proxy RULE...: the HTTP proxy of a sandbox with --allow.  Its listening socket is stdin. */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "local/processes.h"
#include "proxy/proxy.h"

/* Further connections wait, so that a guest cannot fill the host with proxy processes. */
#define MAX_CONNECTIONS 64

static bool
die_with_parent(pid_t parent)
{
	return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
}

int
main(int argc, char **argv)
{
	const struct strvec rules = { (const char **)argv + 1, argc - 1 };
	pid_t keeper = getsid(0), self = getpid();
	int running = 0;

	if (runs_as_host_root() &&
	    (setgroups(0, NULL) < 0 || setgid(ROOTS_GUEST_ID) < 0 || setuid(ROOTS_GUEST_ID) < 0))
		err(STATUS_FAILED, "cannot give up root");
	if (!die_with_parent(keeper) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		errx(STATUS_FAILED, "this program is started by sbx-create");
	for (;;) {
		while (waitpid(-1, NULL, running < MAX_CONNECTIONS ? WNOHANG : 0) > 0)
			running--;

		int guest = accept(STDIN_FILENO, NULL, NULL);

		if (guest < 0 && errno != ECONNABORTED)
			return STATUS_FAILED;

		pid_t child = guest < 0 ? -1 : fork();

		if (child == 0) {
			if (die_with_parent(self))
				proxy_serve(guest, &rules);
			_exit(0);
		}
		running += child > 0;
		close(guest);
	}
}
