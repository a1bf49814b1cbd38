/* Reduces a setup's copy of the image to what has changed, or leaves it whole if that cannot work.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/setup/root/root.h"
#include "sandbox/names.h"

/* The guest has had the copy, so no path in it is opened through a link. */
struct reducer {
	struct tree_sink sink;
	int root;
	struct tree_parent parent;
	struct buf name;        /* of the file that is being compared */
	int file;               /* that file, or -1 once it is known to differ */
	struct buf directories; /* those that have kept their mode, each after a NUL */
};

static int
make_whiteout(int directory, const char *name)
{
	return mknodat(directory, name, S_IFCHR, 0);
}

static bool
is_same_link(int directory, const char *name, const char *target)
{
	char found[PATH_MAX];
	ssize_t len = readlinkat(directory, name, found, sizeof found);

	return len == (ssize_t)strlen(target) && memcmp(found, target, len) == 0;
}

static bool
looks_the_same(const struct stat *info, const struct tree_entry *entry)
{
	return S_ISREG(info->st_mode) && (int)(info->st_mode & 07777) == entry->mode &&
	    info->st_size == entry->size &&
	    tree_nanoseconds(info->st_mtim.tv_sec, info->st_mtim.tv_nsec) == entry->mtime_ns;
}

/* Returns 0 if the entry's contents must be compared too, TREE_SKIP if not, or -1 with errno. */
static int
reduce(struct reducer *reducer, const struct tree_entry *entry)
{
	int parent = tree_parent_open(&reducer->parent, reducer->root, entry->path);
	const char *name = basename(entry->path);
	struct stat info;

	if (parent < 0)
		return -1;
	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
		return errno != ENOENT || make_whiteout(parent, name) < 0 ? -1 : TREE_SKIP;
	if (entry->type == TREE_DIRECTORY && S_ISDIR(info.st_mode)) {
		if ((int)(info.st_mode & 07777) != entry->mode)
			return fchmodat(parent, name, (info.st_mode & 01777) | 0700, 0);
		buf_format(&reducer->directories, "%c%s", '\0', entry->path);
		return 0;
	}
	if (entry->type == TREE_LINK && is_same_link(parent, name, entry->target))
		return unlinkat(parent, name, 0);
	if (entry->type != TREE_FILE || !looks_the_same(&info, entry))
		return TREE_SKIP;
	buf_resize(&reducer->name, 0);
	buf_add_string(&reducer->name, name);
	return (reducer->file = tree_open_beneath(parent, name, O_RDONLY)) < 0 ? -1 : 0;
}

static int
reduce_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	int wish = *entry->path ? reduce((struct reducer *)sink, entry) : 0;

	/* This code differs from that of a file that we cannot read, which the walk forgives. */
	return wish < 0 ? fail(err, "io_error", "cannot freeze '/%.800s': %m", entry->path) : wish;
}

static int
compare_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct reducer *reducer = (struct reducer *)sink;
	char theirs[CHUNK];

	(void)err;
	if (reducer->file >= 0 && len == 0)
		unlinkat(reducer->parent.fd, reducer->name.data, 0);
	if (reducer->file >= 0 &&
	    (len == 0 || len > CHUNK || read(reducer->file, theirs, len) != (ssize_t)len ||
	        memcmp(theirs, bytes, len) != 0))
		fd_close(&reducer->file);
	return 0;
}

/* They are removed in reverse, so each one comes after those inside it. */
static void
remove_empty_directories(struct reducer *reducer)
{
	struct buf *paths = &reducer->directories;

	while (paths->len) {
		const char *path = (char *)memrchr(paths->data, '\0', paths->len) + 1;

		unlinkat(tree_parent_open(&reducer->parent, reducer->root, path), basename(path),
		    AT_REMOVEDIR);
		buf_resize(paths, path - 1 - paths->data);
	}
}

struct clash_finder {
	struct tree_sink sink;
	const struct image *image;
	bool found;
};

static int
find_clash(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct clash_finder *finder = (struct clash_finder *)sink;
	AUTO_FREE char *path = xformat("/%s", entry->path);
	FD_AUTO int original =
	    entry->type == TREE_DIRECTORY ? image_open_directory(finder->image, path) : -1;
	struct stat info;

	(void)err;
	if (fstat(original, &info) < 0)
		return TREE_SKIP;
	finder->found |= !guest_may_read(finder->image, info.st_mode) ||
	    faccessat(original, ".", R_OK | X_OK, 0) < 0;
	return 0;
}

/* An overlay cannot show a directory that lies over one of a folder's private ones. */
static bool
covers_private_directory(const struct image *image, const struct setup *layer)
{
	AUTO_FREE char *copy = sbx_join(layer->path, LAYER_WHOLE_ROOT);
	struct clash_finder finder = { { find_clash }, image };

	if (!image->entry)
		tree_walk(copy, TREE_AS_IT_IS, &finder.sink, &(struct error){ 0 });
	return finder.found;
}

int
root_freeze(const struct image *image, const struct setup *layer, struct error *err)
{
	FD_AUTO int root = fchmodat(layer->directory, LAYER_WHOLE_ROOT, 0755, 0) < 0
	    ? -1
	    : tree_open_beneath(layer->directory, LAYER_WHOLE_ROOT, O_PATH | O_DIRECTORY);
	struct reducer reducer = { { reduce_entry, compare_data }, root, .file = -1 };

	if (root < 0)
		return fail_errno(err, "cannot freeze the setup");
	/* A cache that lies on an overlay, as in a container, cannot hold whiteouts. */
	if (covers_private_directory(image, layer) || make_whiteout(layer->directory, "trial") < 0)
		return 0;
	unlinkat(layer->directory, "trial", 0);

	int status = originals_walk(image, "/", &reducer.sink, err);

	remove_empty_directories(&reducer);
	fd_close(&reducer.file);
	tree_parent_release(&reducer.parent);
	buf_release(&reducer.name);
	buf_release(&reducer.directories);
	if (status == 0 &&
	    renameat(layer->directory, LAYER_WHOLE_ROOT, layer->directory, LAYER_CHANGED_ROOT) < 0)
		return fail_errno(err, "cannot freeze the setup");
	return status;
}
