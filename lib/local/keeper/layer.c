#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "tree/tree.h"

static int layer = -1, image = -1;
static long long free_at_start;

static long long
free_bytes(void)
{
	struct statvfs disk;

	/* An empty file takes no block, but inodes can run out too. */
	return fstatvfs(layer, &disk) < 0
	    ? 0
	    : (long long)(disk.f_bfree * disk.f_frsize + disk.f_ffree % (1ULL << 40) * 4096);
}

static int
hold(const char *path, int *directory)
{
	*directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *directory < 0 ? -1 : flock(*directory, LOCK_SH);
}

int
layer_hold(const struct buf *fields, struct error *err)
{
	const char *path = fields_get(fields, "layer"), *entry = fields_get(fields, "image_entry");

	if (entry && hold(entry, &image) < 0)
		return fail_errno(err, "cannot open the image '%s'", entry);
	if (!path)
		return 0;
	if (hold(path, &layer) < 0 || (fields_get(fields, "build") && fchmod(layer, 0711) < 0))
		return fail_errno(err, "cannot open the setup '%s'", path);
	for (size_t i = 0; fields_get(fields, "build") && i < COUNT(guest_directories); i++) {
		const struct guest_directory *directory = &guest_directories[i];

		if (directory->on_disk &&
		    make_guest_directory(layer, directory->name, directory->mode) < 0)
			return fail_errno(err, "cannot prepare the setup '%s'", path);
	}
	free_at_start = free_bytes();

	/* Without a file size limit, one fallocate() could fill the disk between two checks. */
	rlim_t largest = 2 * fields_number(fields, "build");

	if (largest)
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ largest, largest });
	return 0;
}

void
layer_release(void)
{
	fd_close(&layer);
	fd_close(&image);
}

/* This goes by the disk's free space, which also counts files that are deleted but still open. */
bool
layer_is_overgrown(const struct buf *fields)
{
	return fields_get(fields, "build") &&
	    free_at_start - free_bytes() > fields_number(fields, "build");
}

void
layer_discard(const struct buf *fields)
{
	if (fields_get(fields, "build"))
		tree_remove(AT_FDCWD, fields_get(fields, "layer"));
}
