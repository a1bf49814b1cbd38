/*
 * Shows a guest its memory limit, in the files from which runtimes size their heaps.  Node reads
 * /proc/meminfo.  Java needs a cgroup2 mount, memory.max in it, and a /proc/cgroups that lists no
 * v1 hierarchy.  From version 25 it also needs that mount to be uncovered.
 *
 * The stand-ins for those files lie in "resources", beside "root".
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "local/keeper/mounts.h"

#define CGROUP "root" CGROUP_MOUNT
#define STAND_IN "resources/cgroup"

static const char controllers[] = "#subsys_name\thierarchy\tnum_cgroups\tenabled\n"
                                  "cpuset\t0\t1\t1\ncpu\t0\t1\t1\ncpuacct\t0\t1\t1\n"
                                  "blkio\t0\t1\t1\nmemory\t0\t1\t1\npids\t0\t1\t1\n";

/* A kernel may lack the file, and then no program expects it. */
static int
cover_file(const char *path, const char *stand_in, const char *text)
{
	if (write_file(AT_FDCWD, stand_in, O_CREAT, text) < 0)
		return -1;
	return cover(path, stand_in) < 0 && errno != ENOENT ? -1 : 0;
}

/* These are the lines that free(1), psutil and libuv read. */
static int
cover_meminfo(long long memory)
{
	struct sysinfo host;

	if (sysinfo(&host) < 0)
		return -1;

	long long kb = MIN(memory, (long long)(host.totalram * host.mem_unit)) / 1024;
	AUTO_FREE char *text = xformat(
	    "MemTotal:       %8lld kB\nMemFree:        %8lld kB\nMemAvailable:   %8lld kB\n"
	    "Buffers:               0 kB\nCached:                0 kB\nSwapCached:            0 kB\n"
	    "Active:                0 kB\nInactive:              0 kB\nSwapTotal:             0 kB\n"
	    "SwapFree:              0 kB\nShmem:                 0 kB\nSlab:                  0 kB\n"
	    "SReclaimable:          0 kB\n",
	    kb, kb, kb);

	return cover_file("root/proc/meminfo", "resources/meminfo", text);
}

/* A cgroup with children would show the names of the host's services. */
static bool
is_leaf_with_memory(void)
{
	struct stat info;

	return access(CGROUP "/memory.max", F_OK) == 0 && stat(CGROUP, &info) == 0 &&
	    info.st_nlink == 2;
}

/* The mount shows the cgroup in which the jail was cloned: the guest's own, or the creator's. */
static int
show_cgroup(long long memory, bool own)
{
	const unsigned long sealed = MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC;
	AUTO_FREE char *limit = xformat("%lld\n", memory);

	/* Java takes a usage of zero for none, and then reports the host's free memory. */
	if (mkdir(STAND_IN, 0755) < 0 ||
	    write_file(AT_FDCWD, STAND_IN "/memory.max", O_CREAT, limit) < 0 ||
	    write_file(AT_FDCWD, STAND_IN "/memory.current", O_CREAT, "4096\n") < 0)
		return -1;
	if (mount("cgroup2", CGROUP, "cgroup2", sealed, NULL) < 0 || !is_leaf_with_memory())
		return cover(CGROUP, STAND_IN);
	if (!own &&
	    (cover(CGROUP "/memory.max", STAND_IN "/memory.max") < 0 ||
	        cover(CGROUP "/memory.current", STAND_IN "/memory.current") < 0))
		return -1;
	/* Java ignores a cgroup that lacks the cpu controller. */
	return cover_file(CGROUP "/cgroup.controllers", "resources/controllers", "cpu memory\n");
}

int
resources_show(const struct buf *fields)
{
	long long memory = fields_number(fields, "memory");

	if (mkdir("resources", 0755) < 0 || cover_meminfo(memory) < 0 ||
	    cover_file("root/proc/cgroups", "resources/cgroups", controllers) < 0)
		return -1;
	return show_cgroup(memory, fields_get(fields, "own_cgroup"));
}
