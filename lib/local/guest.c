#include "local/guest.h"

#include <sys/stat.h>
#include <unistd.h>

const struct guest_directory guest_directories[] = {
	{ SBX_WORKDIR, "workspace", 0755, .on_disk = true, .frozen = true },
	{ GUEST_HOME, "home", 0755, .on_disk = true, .frozen = true },
	{ "/tmp", "tmp", 01777, .on_disk = true },
	{ "/var/tmp", "var-tmp", 01777, .on_disk = true },
	{ "/dev/shm", "shm", 01777 },
};

/* A user namespace can rename our uid, but only the host's root owns the kernel's files. */
bool
runs_as_host_root(void)
{
	struct stat info;

	return stat("/proc/version", &info) < 0 || info.st_uid == geteuid();
}
