/* Gives a setup its own copy of the image, which belongs to the guest. */
#include <fcntl.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/setup/root/root.h"

struct copier {
	struct tree_sink sink;
	struct tree_unpacker unpacker;
	int source;
	bool as_guest;
	jv linked;        /* maps each inode that has several names to an offset in paths */
	struct buf paths; /* the first name of each, with its NUL */
};

/* These two calls affect only this thread, and only who owns the files that it makes. */
static void
make_files_as(uid_t user, gid_t group)
{
	setfsgid(group);
	setfsuid(user);
}

/* Without hard links, a small image could have a copy that fills the disk. */
static const char *
earlier_name(struct copier *copier, const struct tree_entry *entry)
{
	struct stat info;

	if (entry->type != TREE_FILE ||
	    fstatat(copier->source, entry->path, &info, AT_SYMLINK_NOFOLLOW) < 0 ||
	    info.st_nlink < 2)
		return NULL;

	AUTO_FREE char *inode = xformat("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);

	if (json_has(copier->linked, inode))
		return buf_string(&copier->paths) + (size_t)json_number(copier->linked, inode);
	json_set(&copier->linked, inode, json_count((long long)copier->paths.len));
	buf_add(&copier->paths, entry->path, strlen(entry->path) + 1);
	return NULL;
}

static int
copy_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct copier *copier = (struct copier *)sink;
	const char *earlier = earlier_name(copier, entry);
	int top = copier->unpacker.directory;

	if (earlier)
		return linkat(top, earlier, top, entry->path, 0) < 0
		    ? fail(err, "io_error", "cannot copy '%.800s' of the image: %m", entry->path)
		    : TREE_SKIP;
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
copy(const struct image *image, const char *path, int layer, const char *name, struct error *err)
{
	FD_AUTO int source = image_open_directory(image, path);
	FD_AUTO int directory = make_guest_directory(layer, name, 0755) < 0
	    ? -1
	    : tree_open_beneath(layer, name, O_PATH | O_DIRECTORY);

	if (directory < 0)
		return fail_errno(err, "cannot write in SBX_CACHE_DIR");

	struct copier copier = { { copy_entry, copy_data }, tree_unpacker(directory, "."), source,
		runs_as_host_root(), jv_object() };

	copier.unpacker.keep_times = true;

	int status = originals_walk(image, path, &copier.sink, err);

	json_release(&copier.linked);
	buf_release(&copier.paths);
	return tree_unpack_end(&copier.unpacker, status, err);
}

int
root_copy(const struct image *image, const struct setup *layer, struct error *err)
{
	for (size_t i = 0; i < COUNT(guest_directories); i++) {
		const struct guest_directory *directory = &guest_directories[i];

		if (image_seeds(image, directory) &&
		    copy(image, guest_path(directory, guest_workdir(image)), layer->directory,
		        directory->name, err) < 0)
			return -1;
	}
	return copy(image, "/", layer->directory, LAYER_WHOLE_ROOT, err);
}
