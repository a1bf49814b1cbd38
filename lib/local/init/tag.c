#include <dirent.h>
#include <signal.h>
#include <stdlib.h>

#include "local/init/init.h"

static rlim_t lowest;

rlim_t
tag_next(void)
{
	struct rlimit own;

	if (!lowest && getrlimit(RLIMIT_LOCKS, &own) == 0)
		lowest = own.rlim_max;
	return --lowest;
}

int
tag_wear(rlim_t tag)
{
	return setrlimit(RLIMIT_LOCKS, &(struct rlimit){ tag, tag });
}

int
tag_kill(rlim_t tag)
{
	DIR *processes = opendir("/proc");
	int found = 0;

	if (!processes)
		return 0;
	for (const struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		struct rlimit worn;

		if (pid > 1 && prlimit(pid, RLIMIT_LOCKS, NULL, &worn) == 0 &&
		    (worn.rlim_max == tag || worn.rlim_max < lowest))
			found += kill(pid, SIGKILL) == 0;
	}
	closedir(processes);
	return found;
}
