/*
 * Under --image, a setup works on a plain copy of the image.  An overlay would save the copying,
 * but without privileges it cannot rename a directory of the image, which dpkg and npm both do.
 * Afterwards the copy is reduced to what differs, in the form of an overlay's lower layer.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/setup/setup.h"
#include "sandbox/names.h"

/* A walk over the files of the image that are copied. */
struct originals {
	struct tree_sink sink;
	struct tree_sink *to;
	const char *workdir; /* NULL while the workdir itself is walked */
	bool only_public;    /* We are root, and the guest may read only what anyone may. */
};

/* The keeper mounts something else at these paths, and follows no link on the way to them. */
static bool
is_in_the_way(const struct tree_entry *entry, const char *mount_point)
{
	const char *rest = *entry->path ? sbx_path_beneath(mount_point + 1, entry->path) : NULL;

	return rest && (!*rest || entry->type != TREE_DIRECTORY);
}

static bool
is_left_out(const struct originals *walk, const struct tree_entry *entry)
{
	const int public = entry->type == TREE_DIRECTORY ? S_IROTH | S_IXOTH : S_IROTH;
	bool covered = false;

	for (size_t i = 0; walk->workdir && i < COUNT(guest_directories); i++)
		covered |= is_in_the_way(entry, guest_path(&guest_directories[i], walk->workdir));
	for (const char *const *path = guest_fixtures; walk->workdir && *path; path++)
		covered |= is_in_the_way(entry, *path);
	return covered || entry->type == TREE_SPECIAL ||
	    (walk->only_public && (entry->mode & public) != public);
}

/* The setup is root without capabilities, so it needs an owner's access to everything. */
static int
pass_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	const struct originals *walk = (struct originals *)sink;
	struct tree_entry opened = *entry;

	opened.mode = (entry->mode & 01777) | (entry->type == TREE_DIRECTORY ? 0700 : 0600);
	return is_left_out(walk, entry) ? TREE_SKIP : walk->to->entry(walk->to, &opened, err);
}

static int
pass_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct tree_sink *to = ((struct originals *)sink)->to;

	return to->data(to, bytes, len, err);
}

/* Walks the image, or only its workdir.  A file that we cannot read is left out. */
static int
walk_originals(
    const struct image *image, bool only_workdir, struct tree_sink *to, struct error *err)
{
	struct originals walk = { { pass_entry, pass_data }, to,
		only_workdir ? NULL : guest_workdir(image), runs_as_host_root() && !image->entry };
	AUTO_FREE char *top =
	    xformat("%s%s/.", image->root, only_workdir ? guest_workdir(image) : "");

	return tree_walk(top, TREE_AS_IT_IS, &walk.sink, err) < 0 &&
	        !error_is(err, "permission_denied")
	    ? -1
	    : 0;
}

struct copier {
	struct tree_sink sink;
	struct tree_unpacker unpacker;
	bool as_guest;
};

/* These two calls affect only this thread, and only who owns the files that it makes. */
static void
make_files_as(uid_t user, gid_t group)
{
	setfsgid(group);
	setfsuid(user);
}

static int
copy_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct copier *copier = (struct copier *)sink;

	if (copier->as_guest)
		make_files_as(ROOTS_GUEST_ID, ROOTS_GUEST_ID);

	int wish = copier->unpacker.sink.entry(&copier->unpacker.sink, entry, err);

	if (copier->as_guest)
		make_files_as(geteuid(), getegid());
	return wish;
}

static int
copy_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct tree_sink *to = &((struct copier *)sink)->unpacker.sink;

	return to->data(to, bytes, len, err);
}

static int
copy(const struct image *image, bool only_workdir, int layer, const char *name, struct error *err)
{
	FD_AUTO int directory = make_guest_directory(layer, name, 0755) < 0
	    ? -1
	    : tree_open_beneath(layer, name, O_PATH | O_DIRECTORY);

	if (directory < 0)
		return fail_errno(err, "cannot write in SBX_CACHE_DIR");

	struct copier copier = { { copy_entry, copy_data }, tree_unpacker(directory, "."),
		runs_as_host_root() };

	copier.unpacker.keep_times = true;
	return tree_unpack_end(
	    &copier.unpacker, walk_originals(image, only_workdir, &copier.sink, err), err);
}

int
root_copy(const struct image *image, const struct setup *layer, struct error *err)
{
	if (copy(image, false, layer->directory, LAYER_WHOLE_ROOT, err) < 0)
		return -1;
	return json_has(image->about, "seeded")
	    ? copy(image, true, layer->directory, guest_directories[0].name, err)
	    : 0;
}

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
	if (make_whiteout(layer->directory, "trial") < 0)
		return 0;
	unlinkat(layer->directory, "trial", 0);

	int status = walk_originals(image, false, &reducer.sink, err);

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

bool
setup_has(const struct setup *setup, const char *name)
{
	return faccessat(setup->directory, name, F_OK, 0) == 0;
}

bool
setup_has_root(const struct setup *setup)
{
	return setup_has(setup, LAYER_WHOLE_ROOT) || setup_has(setup, LAYER_CHANGED_ROOT);
}
