/* Runs a command that finds no user attributes on a tmpfs, as before Linux 6.6. */
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>

int
main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SCMP_SYS(fsetxattr), 0);
	if (argc > 1 && seccomp_load(filter) == 0)
		execvp(argv[1], argv + 1);
	return 127;
}
