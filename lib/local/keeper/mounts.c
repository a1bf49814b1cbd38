#include "local/keeper/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.h"

/* Before glibc 2.36 only the kernel's header has the newer mount calls' constants. */
#ifndef MOUNT_ATTR_RDONLY
#include <linux/mount.h>
#endif

static int
restrict_mounts(int fd, const char *path, int flags, bool read_only)
{
	struct mount_attr limits = {
		.attr_set =
		    (read_only ? MOUNT_ATTR_RDONLY : 0) | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
	};

	return (int)syscall(SYS_mount_setattr, fd, path, flags, &limits, sizeof limits);
}

bool
is_directory(int fd)
{
	struct stat info;

	return fstat(fd, &info) == 0 && S_ISDIR(info.st_mode);
}

static int
clone_mounts(const char *path)
{
	return (int)syscall(
	    SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | AT_RECURSIVE | O_CLOEXEC);
}

int
open_mounts(const char *path, bool read_only)
{
	FD_AUTO int mounts = clone_mounts(path);

	if (mounts < 0 || restrict_mounts(mounts, "", AT_EMPTY_PATH | AT_RECURSIVE, read_only) < 0)
		return -1;
	return fd_take(&mounts);
}

int
attach(int mounts, const char *path)
{
	return (int)syscall(SYS_move_mount, mounts, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
}

int
make_read_only(const char *path)
{
	return restrict_mounts(AT_FDCWD, path, 0, true);
}

static int
make_empty_file(const char *path)
{
	return mknod(path, S_IFREG | 0644, 0) < 0 && errno != EEXIST ? -1 : 0;
}

int
make_mount_point(const char *path, bool directory)
{
	if (directory)
		return make_directories(AT_FDCWD, path, 0755);
	if (make_empty_file(path) == 0)
		return 0;

	AUTO_FREE char *copy = xformat("%s", path);

	return make_directories(AT_FDCWD, dirname(copy), 0755) < 0 ? -1 : make_empty_file(path);
}

static int
open_place(int directory, const char *name, uint64_t resolve)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = resolve };

	return (int)syscall(SYS_openat2, directory, name, &how, sizeof how);
}

/* Opens the path beneath top, and creates its missing parts. */
static int
make_place(const char *top, const char *path, bool directory, uint64_t resolve)
{
	AUTO_FREE char *names = xformat("%s", path);
	int place = open_place(AT_FDCWD, top, resolve);
	char *rest;

	for (const char *name = strtok_r(names, "/", &rest); name && place >= 0;
	     name = strtok_r(NULL, "/", &rest)) {
		FD_AUTO int parent = fd_take(&place);

		if ((*rest || directory ? mkdirat(parent, name, 0755)
		                        : mknodat(parent, name, S_IFREG | 0644, 0)) == 0 ||
		    errno == EEXIST)
			place = open_place(parent, name, resolve);
	}
	return place;
}

static int
attach_to(int mounts, int place)
{
	return mounts < 0 || place < 0 ? -1
	                               : (int)syscall(SYS_move_mount, mounts, "", place, "",
	                                     MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

/* Magic links are refused, because /proc/self/fd still holds descriptors of the host's files. */
int
attach_inside(int mounts, const char *path, bool directory)
{
	FD_AUTO int place = make_place("/", path, directory, RESOLVE_NO_MAGICLINKS);

	return attach_to(mounts, place);
}

int
open_plain_place(const char *top, const char *path, bool directory)
{
	return make_place(top, path, directory, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
}

int
bind_beneath(const char *source, const char *top, const char *path)
{
	FD_AUTO int mounts = clone_mounts(source);
	FD_AUTO int place = mounts < 0 ? -1 : open_plain_place(top, path, is_directory(mounts));

	return attach_to(mounts, place);
}

int
mount_overlay(const char *path, const char *format, ...)
{
	char options[256];
	va_list args;

	va_start(args, format);
	vsnprintf(options, sizeof options, format, args);
	va_end(args);
	return mount("sbx", path, "overlay", MS_NOSUID | MS_NODEV, options);
}

int
mirror_host_path(const char *path)
{
	AUTO_FREE char *inside = xformat("root%s", path);
	char target[PATH_MAX] = "";
	struct stat info;

	if (lstat(path, &info) < 0)
		return errno == ENOENT || errno == EACCES ? 0 : -1;
	/* A link into /usr, such as /bin, works as it is and saves a mount. */
	if (S_ISLNK(info.st_mode) && readlink(path, target, sizeof target - 1) > 0 &&
	    (strncmp(target, "usr/", 4) == 0 || strncmp(target, "../usr/", 7) == 0))
		return symlink(target, inside);
	if (S_ISLNK(info.st_mode) && stat(path, &info) < 0)
		return errno == ENOENT || errno == EACCES ? 0 : -1;
	return make_mount_point(inside, S_ISDIR(info.st_mode)) < 0
	    ? -1
	    : mount(path, inside, NULL, MS_BIND | MS_REC, NULL);
}

int
forbid_devices(void)
{
	return restrict_mounts(AT_FDCWD, "root", AT_RECURSIVE, false);
}

int
seal_mirrors(void)
{
	struct mount_attr sealed = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID },
	                  writable = { .attr_clr = MOUNT_ATTR_RDONLY };

	if (syscall(SYS_mount_setattr, AT_FDCWD, "root", AT_RECURSIVE, &sealed, sizeof sealed) < 0)
		return -1;
	return (int)syscall(SYS_mount_setattr, AT_FDCWD, "root", 0, &writable, sizeof writable);
}

int
cover(const char *path, const char *stand_in)
{
	return mount(stand_in, path, NULL, MS_BIND, NULL) < 0 ? -1 : make_read_only(path);
}
