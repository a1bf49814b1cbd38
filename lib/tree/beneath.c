/* Opens paths beneath a directory, and never through a link. */
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.h"
#include "tree/tree.h"

bool
tree_stays_beneath(const char *path)
{
	for (;; path++) {
		size_t len = strcspn(path, "/");

		if (len <= 2 && strncmp(path, "..", len) == 0)
			return false;
		if (!*(path += len))
			return true;
	}
}

int
tree_open_beneath(int directory, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

bool
tree_parent_holds(const struct tree_parent *parent, const char *path)
{
	size_t len = basename(path) - path;

	return parent->path.len == len + 1 && memcmp(parent->path.data, path, len) == 0;
}

int
tree_parent_open(struct tree_parent *parent, int directory, const char *path)
{
	if (tree_parent_holds(parent, path))
		return parent->fd;
	tree_parent_release(parent);
	buf_add(&parent->path, path, basename(path) - path);
	buf_add_string(&parent->path, ".");
	parent->fd = tree_open_beneath(directory, parent->path.data, O_PATH | O_DIRECTORY);
	if (parent->fd < 0)
		buf_resize(&parent->path, 0);
	return parent->fd;
}

void
tree_parent_release(struct tree_parent *parent)
{
	if (parent->path.len)
		fd_close(&parent->fd);
	buf_release(&parent->path);
}
