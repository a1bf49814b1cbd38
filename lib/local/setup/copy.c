/*
 * Before Linux 6.6 a tmpfs has no user attributes, and overlayfs needs them to remove a lower
 * directory.  Keeping the changes on a real disk would evade --disk.  So on those kernels a small
 * setup is copied instead.
 */
#include <sys/mman.h>
#include <sys/xattr.h>

#include "base/os.h"
#include "local/setup/setup.h"
#include "sandbox/names.h"

#define SHARE_OF_DISK 32

static bool
overlay_is_whole(void)
{
	FD_AUTO int file = memfd_create("probe", MFD_CLOEXEC);

	return fsetxattr(file, "user.sbx", "", 0, 0) == 0;
}

bool
setup_is_copied(
    const struct setup *setup, const struct sbx_spec *spec, const struct guest_directory *directory)
{
	if (!directory->frozen || overlay_is_whole())
		return false;

	JSON_AUTO jv info = json_load(setup->directory, "info.json");
	jv room = json_key(json_at(info, "room"), directory->name);

	return json_has(room, "") &&
	    json_number(room, "") * SHARE_OF_DISK <= (double)local_disk_size(spec);
}

struct frozen {
	struct tree_source source;
	const char *path;
};

static int
feed_frozen(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	return tree_walk(((struct frozen *)source)->path, TREE_AS_IT_IS, sink, err);
}

int
setup_copy_in(const struct setup *setup, const struct sbx_spec *spec, const struct sbx *box,
    struct error *err)
{
	for (size_t i = 0; setup->path && i < COUNT(guest_directories); i++) {
		const struct guest_directory *directory = &guest_directories[i];
		AUTO_FREE char *path = sbx_join(setup->path, directory->name);
		struct frozen frozen = { { feed_frozen }, path };

		/* A path that is denied lies beneath a --mount, which hides it anyway. */
		if (setup_is_copied(setup, spec, directory) &&
		    box_put(box, guest_path(directory, "."), &frozen.source, err) < 0 &&
		    !error_is(err, "permission_denied"))
			return -1;
	}
	return 0;
}
