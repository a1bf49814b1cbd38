/* Chooses the files of an image that a setup gets copies of. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/os.h"
#include "local/setup/root/root.h"
#include "sandbox/names.h"

/* Root's guest is another user, who does not own the files of a folder. */
bool
guest_may_read(const struct image *image, mode_t mode)
{
	const mode_t public = S_ISDIR(mode) ? S_IROTH | S_IXOTH : S_IROTH;

	return image->entry || (mode & public) == public || !runs_as_host_root();
}

/* A walk over the files of the image that are copied. */
struct originals {
	struct tree_sink sink;
	struct tree_sink *to;
	const struct image *image;
	bool is_root;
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
	bool covered = false;

	for (size_t i = 0; walk->is_root && i < COUNT(guest_directories); i++)
		covered |= is_in_the_way(
		    entry, guest_path(&guest_directories[i], guest_workdir(walk->image)));
	for (const char *const *path = guest_fixtures; walk->is_root && *path; path++)
		covered |= is_in_the_way(entry, *path);
	return covered || entry->type == TREE_SPECIAL ||
	    !guest_may_read(
	        walk->image, entry->mode | (entry->type == TREE_DIRECTORY ? S_IFDIR : 0));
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

/* A file that we cannot read is left out. */
int
originals_walk(const struct image *image, const char *path, struct tree_sink *to, struct error *err)
{
	struct originals walk = { { pass_entry, pass_data }, to, image, !path[1] };
	FD_AUTO int directory = image_open_directory(image, path);
	AUTO_FREE char *top = xformat("/proc/self/fd/%d/.", directory);

	if (directory < 0)
		return fail_errno(err, "cannot open '%s' in the image", path);
	return tree_walk(top, TREE_AS_IT_IS, &walk.sink, err) < 0 &&
	        !error_is(err, "permission_denied")
	    ? -1
	    : 0;
}
