#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "tree/tree.h"

/* Deeper directories are moved up to the top, so that no tree can exhaust our descriptors. */
#define MAX_DEPTH 64

static int remove_at(int top, int directory, const char *name, int depth);

/* Removes what the directory holds now, and returns how many entries that was. */
static int
empty_directory(int top, int directory, int depth)
{
	int own = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), count = 0;
	DIR *listing = own < 0 ? NULL : fdopendir(own);

	if (!listing) {
		fd_close(&own);
		return -1;
	}
	for (const struct dirent *entry; count >= 0 && (entry = readdir(listing));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			count =
			    remove_at(top, directory, entry->d_name, depth) < 0 && errno != ENOENT
			    ? -1
			    : count + 1;

	int saved = errno;

	closedir(listing);
	errno = saved;
	return count;
}

static int
remove_at(int top, int directory, const char *name, int depth)
{
	char token[TOKEN_SIZE], self[32];
	int removed;

	if (unlinkat(directory, name, 0) == 0)
		return 0;
	if (errno != EISDIR)
		return -1;

	FD_AUTO int child = openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (child < 0)
		return -1;
	/* Change the mode by descriptor, so that a link swapped in meanwhile is not followed. */
	snprintf(self, sizeof self, "/proc/self/fd/%d", child);
	chmod(self, 0700);
	if (depth == MAX_DEPTH) {
		random_token(token);
		return renameat(directory, name, top, token);
	}
	do
		removed = empty_directory(depth ? top : child, child, depth + 1);
	while (removed > 0 && depth == 0);
	return removed < 0 ? -1 : unlinkat(directory, name, AT_REMOVEDIR);
}

int
tree_remove(int directory, const char *name)
{
	return remove_at(-1, directory, name, 0);
}

char *
tree_path_to_remove(const char *path, bool recursive, struct error *err)
{
	AUTO_FREE char *bare = xformat("%s", path);
	const char *name = basename(bare); /* This also cuts final slashes, which follow links. */

	if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, "/") != 0)
		return xformat("%s", recursive ? bare : path);
	error_set(err, "invalid_path", "refusing to remove '%.800s'", path);
	return NULL;
}
