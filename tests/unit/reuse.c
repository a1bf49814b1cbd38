/*
 * Prints whether a cgroup would be used again.  A directory of plain files stands in for it.
 *
 * usage: reuse DIRECTORY LIMIT
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "local/cgroup.h"

int
main(int argc, char **argv)
{
	struct cgroup cgroup = NO_CGROUP;
	struct error err = { 0 };

	if (argc != 3 || (cgroup.directory = open(argv[1], O_RDONLY | O_DIRECTORY)) < 0)
		return 2;
	cgroup.limit = strtoll(argv[2], NULL, 10);
	/* No cgroup can be made under /dev/null, so success means that the old one was reused. */
	puts(cgroup_obtain("/dev/null", cgroup.limit, &cgroup, &err) == 0 ? "yes" : "no");
	return 0;
}
