/*
 * The guest's file system.  It is built in the current directory, a tmpfs of --disk bytes:
 *
 *     root/             the skeleton, which becomes the read-only root; an image lies beneath it
 *     workspace/ ...    the guest's own directories; a setup's lie beneath them, read-only
 *     image/ layer/ N/  temporary mount points for the host's directories
 *
 * A setup that has a root of its own gets the layer's copy of the image as its root instead.
 *
 * Until pivot_root, a symbolic link could lead into the host.  So until then only the skeleton's
 * own paths are followed, and none through a setup, an image or a --mount.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "local/keeper/mounts.h"

#define OWN_ROOT "layer/" LAYER_WHOLE_ROOT

static int
open_given(const char *path, bool read_only, int *mounts, struct error *err)
{
	*mounts = path ? open_mounts(path, read_only) : -1;
	return path && *mounts < 0 ? fail_errno(err, "cannot open '%s'", path) : 0;
}

int
rootfs_open(const struct buf *fields, struct host_files *host, struct error *err)
{
	int count = 0;

	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return cannot_isolate(err, "make the mounts private");
	FIELDS_EACH (source, fields, "source")
		if (count < MAX_MOUNTS && open_given(source, true, &host->mounts[count++], err) < 0)
			return -1;
	if (open_given(fields_get(fields, "init"), true, &host->init, err) < 0 ||
	    open_given(fields_get(fields, "image"), true, &host->image, err) < 0)
		return -1;
	return open_given(
	    fields_get(fields, "layer"), !fields_get(fields, "build"), &host->layer, err);
}

static int
stage(int mounts, const char *name)
{
	return mounts >= 0 && (mkdir(name, 0755) < 0 || attach(mounts, name) < 0) ? -1 : 0;
}

static const char *
path_of(const struct buf *fields, const struct guest_directory *directory)
{
	return guest_path(directory, fields_get(fields, "workdir"));
}

static int
make_disk(const struct buf *fields, const struct host_files *host)
{
	long long size = fields_number(fields, "disk");
	/* Inodes take memory that size= does not count. */
	AUTO_FREE char *options =
	    xformat("mode=755,size=%lld,nr_inodes=%lld", size, size / 4096 + 1024);
	int count = 0;

	/* Any directory would do as the mount point, because only this namespace sees it. */
	if (mount("sbx", "/tmp", "tmpfs", MS_NOSUID | MS_NODEV, options) < 0 || chdir("/tmp") < 0 ||
	    stage(host->image, "image") < 0 || stage(host->layer, "layer") < 0 ||
	    skeleton_build(fields) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(guest_directories); i++) {
		FD_AUTO int place =
		    open_plain_place("root", path_of(fields, &guest_directories[i]), true);

		if (place < 0 || mkdir(guest_directories[i].name, guest_directories[i].mode) < 0)
			return -1;
	}
	/* An image's root cannot be written to later, so the mount points are made now. */
	FIELDS_EACH (target, fields, "mount") {
		AUTO_FREE char *inside = xformat("root%s", target);

		if (host->image >= 0 &&
		    make_mount_point(inside, is_directory(host->mounts[count++])) < 0)
			return -1;
	}
	return 0;
}

static int
cannot_overlay(struct error *err, const char *flag, const char *path)
{
	return fail(err, "unsupported",
	    "cannot show %s '%s' (%m): it must be readable, hold no other mount, and lie on a file "
	    "system that overlayfs supports",
	    flag, path);
}

static int
make_root(const struct buf *fields, const struct host_files *host, struct error *err)
{
	bool overlaid = host->image >= 0 && !fields_get(fields, "own_root");

	if (overlaid &&
	    mount_overlay("root", "lowerdir=root:%simage",
	        fields_get(fields, "changed_root") ? "layer/" LAYER_CHANGED_ROOT ":" : "") < 0)
		return cannot_overlay(err, "--image", fields_get(fields, "image"));
	if (!overlaid &&
	    (mount("root", "root", NULL, MS_BIND, NULL) < 0 ||
	        (host->image < 0 && skeleton_add_system() < 0)))
		return cannot_isolate(err, "mount the system's directories");
	if (attach(host->init, "root" INIT_PATH) < 0 || skeleton_add_kernel_files(fields) < 0)
		return cannot_isolate(err, "mount /dev and /proc");
	return 0;
}

/* The image's own files show through, unless a setup has taken them over. */
static int
mount_guest_directory(
    const struct buf *fields, const struct guest_directory *directory, const char *top)
{
	const char *name = directory->name, *path = path_of(fields, directory);
	bool has_layer = fields_get(fields, "layer"), building = fields_get(fields, "build");
	bool seeded = !has_layer && fields_get(fields, name);
	FD_AUTO int seed = seeded ? open_plain_place("image", path, true) : -1;
	AUTO_FREE char *lower =
	    seeded ? xformat("/proc/self/fd/%d", seed) : xformat("layer/%s", name);
	AUTO_FREE char *work = xformat("%s.work", name);

	if ((seeded ||
	        (has_layer && !building && directory->frozen && !fields_get(fields, name))) &&
	    (mkdir(work, 0700) < 0 ||
	        mount_overlay(
	            name, "userxattr,lowerdir=%s,upperdir=%s,workdir=%s", lower, name, work) < 0))
		return -1;
	return bind_beneath(building && directory->on_disk ? lower : name, top, path);
}

/* An image's own workdir comes last, because it may lie inside one of the others. */
static int
mount_guest_directories(const struct buf *fields, const char *top, struct error *err)
{
	const size_t count = COUNT(guest_directories);
	size_t first = strcmp(path_of(fields, guest_directories), SBX_WORKDIR) != 0;

	for (size_t i = first; i < first + count; i++)
		if (mount_guest_directory(fields, &guest_directories[i % count], top) < 0)
			return fields_get(fields, "layer")
			    ? cannot_overlay(err, "--setup", fields_get(fields, "layer"))
			    : cannot_isolate(err, "mount the guest's directories");
	return 0;
}

/* Uid 0 owns some files in these two parts of /proc, and needs no capability to write to them. */
static int
furnish_own_root(void)
{
	if (mount(OWN_ROOT, OWN_ROOT, NULL, MS_BIND, NULL) < 0 ||
	    cover("root/proc/sys", "root/proc/sys") < 0 ||
	    cover("root/proc/1", "root/proc/1") < 0 ||
	    make_mount_point("root/etc/resolv.conf", false) < 0 || make_read_only("root") < 0)
		return -1;
	for (const char *const *path = guest_fixtures; *path; path++) {
		AUTO_FREE char *source = xformat("root%s", *path);

		if (bind_beneath(source, OWN_ROOT, *path) < 0)
			return -1;
	}
	return 0;
}

/*
 * A read-only mount would still let the guest connect to a directory's sockets and write to its
 * FIFOs.  Through overlayfs they are different inodes, which are connected to nothing.
 */
static int
make_view(int *mounts, int index)
{
	AUTO_FREE char *name = xformat("%d", index);

	if (!is_directory(*mounts))
		return 0;
	if (stage(*mounts, name) < 0 || make_mount_point("empty", true) < 0 ||
	    mount_overlay(name, "lowerdir=%s:empty", name) < 0)
		return -1;
	return (*mounts = open_mounts(name, true)) < 0 ? -1 : 0;
}

static int
pivot(const char *top)
{
	if (chdir(top) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 || umount2(".", MNT_DETACH) < 0)
		return -1;
	return chdir("/");
}

/* These are what the init runs from, and where it finds the guest's processes. */
static bool
identify_vitals(struct stat *init, struct stat *processes)
{
	return stat(INIT_PATH, init) == 0 && stat("/proc", processes) == 0;
}

/* A link that an image or a setup made can steer a mount to any place in the sandbox. */
static int
place_mounts(const struct buf *fields, const struct host_files *host, struct error *err)
{
	int count = 0;

	FIELDS_EACH (target, fields, "mount") {
		int mounts = host->mounts[count++];
		struct stat init[2], processes[2];

		if (!identify_vitals(init, processes) ||
		    attach_inside(mounts, target, is_directory(mounts)) < 0)
			return fail_errno(err, "cannot place --mount '%s' in the sandbox", target);
		if (!identify_vitals(init + 1, processes + 1) || init[0].st_dev != init[1].st_dev ||
		    init[0].st_ino != init[1].st_ino || processes[0].st_dev != processes[1].st_dev)
			return fail(err, "invalid_path",
			    "a link in the sandbox leads --mount '%s' onto the sandbox's own files",
			    target);
	}
	return 0;
}

int
rootfs_enter(const struct buf *fields, struct host_files *host, struct error *err)
{
	bool own_root = fields_get(fields, "own_root");
	const char *top = own_root ? OWN_ROOT : "root";
	int count = 0;

	umask(0);
	if (make_disk(fields, host) < 0)
		return cannot_isolate(err, "make the sandbox's disk");
	if (make_root(fields, host, err) < 0)
		return -1;
	if (own_root && furnish_own_root() < 0)
		return cannot_isolate(err, "prepare the setup's root");
	if (mount_guest_directories(fields, top, err) < 0)
		return -1;
	FIELDS_EACH (source, fields, "source") {
		if (make_view(&host->mounts[count], count) < 0)
			return cannot_overlay(err, "--mount", source);
		count++;
	}
	if (pivot(top) < 0)
		return cannot_isolate(err, "enter the new root");
	if (place_mounts(fields, host, err) < 0)
		return -1;
	umask(022);
	return !own_root && make_read_only("/") < 0 ? cannot_isolate(err, "make the root read-only")
	                                            : 0;
}
