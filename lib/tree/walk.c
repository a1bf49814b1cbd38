#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "tree/tree.h"

struct walk {
	const char *root;
	struct buf path;
	struct tree_sink *sink;
	struct error *err;
	struct error unreadable;
	char target[PATH_MAX]; /* the current link's target */
};

static int visit(struct walk *walk, int directory, const char *name, int depth);

static int
note_unreadable(struct walk *walk)
{
	if (!*walk->unreadable.code)
		error_set_errno(&walk->unreadable, "cannot read '%.400s%s%.400s'", walk->root,
		    walk->path.len ? "/" : "", buf_string(&walk->path));
	return 0;
}

/* This is not inlined, so that its buffer is not part of every frame of the recursion. */
__attribute__((noinline)) static int
send_contents(struct walk *walk, int file, int64_t size)
{
	char chunk[CHUNK];
	ssize_t got = 0;

	/*
	 * A growing file is cut at the size that was announced.  Files in /proc announce no size.
	 */
	for (int64_t left = size ? size : INT64_MAX; left > 0; left -= got) {
		got = read(file, chunk, left < CHUNK ? left : CHUNK);
		if (got <= 0)
			break;
		if (walk->sink->data(walk->sink, chunk, got, walk->err) < 0)
			return -1;
	}
	if (got >= 0)
		return walk->sink->data(walk->sink, chunk, 0, walk->err);
	/* Stop here, so that the sink does not take half a file for a whole one. */
	return fail_errno(walk->err, "cannot read '%.400s%s%.400s'", walk->root,
	    walk->path.len ? "/" : "", buf_string(&walk->path));
}

static int
is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int
visit_children(struct walk *walk, int directory, int depth)
{
	AUTO_FREE struct dirent **children = NULL;
	int count = scandirat(directory, ".", &children, is_child, alphasort), status = 0;
	size_t len = walk->path.len;

	for (int i = 0; i < count; i++) {
		buf_format(&walk->path, "%s%s", len ? "/" : "", children[i]->d_name);
		if (status == 0)
			status = visit(walk, directory, children[i]->d_name, depth);
		buf_resize(&walk->path, len);
		free(children[i]);
	}
	return count < 0 ? note_unreadable(walk) : status;
}

/* A file can have any timestamp, so the multiplication may wrap. */
int64_t
tree_nanoseconds(int64_t seconds, int64_t nanoseconds)
{
	return (int64_t)((uint64_t)seconds * 1000000000 + (uint64_t)nanoseconds);
}

static struct tree_entry
describe(const char *path, const struct statx *info)
{
	enum tree_type type = S_ISREG(info->stx_mode) ? TREE_FILE
	    : S_ISDIR(info->stx_mode)                 ? TREE_DIRECTORY
	    : S_ISLNK(info->stx_mode)                 ? TREE_LINK
	                                              : TREE_SPECIAL;

	return (struct tree_entry){ path, type, info->stx_mode & 07777,
		type == TREE_FILE ? (int64_t)info->stx_size : 0,
		tree_nanoseconds(info->stx_mtime.tv_sec, info->stx_mtime.tv_nsec),
		tree_nanoseconds(info->stx_ctime.tv_sec, info->stx_ctime.tv_nsec), "" };
}

static int
visit(struct walk *walk, int directory, const char *name, int depth)
{
	bool root = walk->path.len == 0, follow = root && depth != TREE_AS_IT_IS;
	FD_AUTO int fd = -1;
	struct statx info;

	errno = ENAMETOOLONG;
	if (walk->path.len >= PATH_MAX ||
	    statx(directory, name, follow ? 0 : AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &info) < 0)
		return note_unreadable(walk);
	if (!root && depth == TREE_AS_IT_IS && (info.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return 0;

	struct tree_entry entry = describe(buf_string(&walk->path), &info);

	if (entry.type == TREE_LINK) {
		ssize_t len = readlinkat(directory, name, walk->target, sizeof walk->target - 1);

		if (len < 0)
			return note_unreadable(walk);
		walk->target[len] = '\0';
		entry.target = walk->target;
	}
	if (entry.type == TREE_FILE ? walk->sink->data != NULL
	                            : entry.type == TREE_DIRECTORY && depth) {
		/* The open does not block, in case the file was just replaced by a FIFO. */
		fd = openat(
		    directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
		if (fd < 0)
			return note_unreadable(walk);
	}

	int wish = walk->sink->entry(walk->sink, &entry, walk->err);

	if (wish != 0 || fd < 0)
		return wish < 0 ? -1 : 0;
	return entry.type == TREE_FILE ? send_contents(walk, fd, entry.size)
	                               : visit_children(walk, fd, depth > 0 ? depth - 1 : depth);
}

int
tree_walk(const char *path, int depth, struct tree_sink *sink, struct error *err)
{
	struct walk walk = { .root = path, .sink = sink, .err = err };
	int status = visit(&walk, AT_FDCWD, path, depth);

	buf_release(&walk.path);
	if (status < 0 || !*walk.unreadable.code)
		return status;
	*err = walk.unreadable;
	return -1;
}
