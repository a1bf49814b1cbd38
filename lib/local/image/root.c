/*
 * Writes a hostile layer's entries.  The kernel resolves each directory as if the new root were
 * "/", and a path's last name is never followed.  So no link can lead a write outside.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os.h"
#include "local/image/pull.h"
#include "tree/tree.h"

/* A layer marks each of its entries, and each directory that it clears, at most once. */
#define MARK_SLOTS (1 << 21)
_Static_assert(MARK_SLOTS > 2 * IMAGE_ENTRY_LIMIT + 2, "the table of marks could fill up");
#define CLEARED "/" /* This is marked in a directory that holds nothing of the lower layers. */
#define DEPTH_LIMIT 256

char *
root_clean_path(const char *path)
{
	char *clean = xformat("%s", path), *end = clean;

	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		if (len == 2 && strncmp(path, "..", 2) == 0) {
			while (end > clean && *--end != '/')
				;
		} else if (len > 1 || (len == 1 && *path != '.')) {
			if (end > clean)
				*end++ = '/';
			end = mempcpy(end, path, len);
		}
	}
	*end = '\0';
	return clean;
}

int
root_check_room(const struct root *root, long long size, struct error *err)
{
	if (size > IMAGE_SIZE_LIMIT - root->size)
		return fail(err, "too_large", "its files pass the limit of %lld GiB",
		    IMAGE_SIZE_LIMIT >> 30);
	return 0;
}

int
root_count(struct root *root, int entries, long long size, struct error *err)
{
	if (root_check_room(root, size, err) < 0)
		return -1;
	root->size += size;
	if ((root->entries += entries) > IMAGE_ENTRY_LIMIT)
		return fail(err, "too_large", "it passes the limit of %d files", IMAGE_ENTRY_LIMIT);
	return 0;
}

/*
 * Returns whether the name was marked already.  A name is known by its directory's inode, because
 * links give it many paths.  Only hashes are kept, so that a million names take 16 MiB.
 */
static bool
find_mark(struct root *root, ino_t directory, const char *name, bool add)
{
	uint64_t hash = root->seed + directory * 0x9e3779b97f4a7c15;

	do {
		hash = (hash ^ (unsigned char)*name) * 0xff51afd7ed558ccd;
		hash ^= hash >> 32;
	} while (*name++);
	hash += !hash;

	size_t slot = hash % MARK_SLOTS;

	while (root->marks[slot] && root->marks[slot] != hash)
		slot = (slot + 1) % MARK_SLOTS;

	bool found = root->marks[slot];

	if (add)
		root->marks[slot] = hash;
	return found;
}

static void
forget_marks(struct root *root)
{
	if (root->marks)
		munmap(root->marks, MARK_SLOTS * sizeof *root->marks);
	root->marks = NULL;
}

int
root_begin_layer(struct root *root)
{
	char token[TOKEN_SIZE];

	forget_marks(root);
	random_token(token);
	root->seed = strtoull(token + TOKEN_SIZE - 17, NULL, 16);

	/* Unlike cleared memory, these pages cost nothing until a mark falls on them. */
	void *table = mmap(NULL, MARK_SLOTS * sizeof *root->marks, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	root->marks = table == MAP_FAILED ? NULL : table;
	return root->marks ? 0 : -1;
}

static char *
directory_of(const char *path)
{
	size_t len = basename(path) - path;

	return xformat("%.*s", (int)(len - (len > 0)), path);
}

static int
open_directory(const struct root *root, const char *path)
{
	struct open_how how = { .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_XDEV };
	int fd;

	/* The kernel gives up on ".." whenever anything on the machine is renamed or mounted. */
	do
		fd = (int)syscall(SYS_openat2, root->fd, *path ? path : ".", &how, sizeof how);
	while (fd < 0 && errno == EAGAIN);
	return fd;
}

/* A layer need not list the directories of its files.  One may be behind a dangling link. */
static int
make_directory(struct root *root, const char *path, int depth)
{
	int fd = open_directory(root, path);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	if (depth == DEPTH_LIMIT)
		return errno = ELOOP, -1;

	AUTO_FREE char *above = directory_of(path);
	FD_AUTO int parent = make_directory(root, above, depth + 1);
	char target[PATH_MAX] = "";

	if (parent < 0)
		return -1;
	if (readlinkat(parent, basename(path), target, sizeof target - 1) > 0) {
		AUTO_FREE char *led_to = xformat("%s/%s", *target == '/' ? "" : above, target);

		return make_directory(root, led_to, depth + 1);
	}
	if (errno == ENOENT && *basename(path)) {
		if (++root->entries > IMAGE_ENTRY_LIMIT)
			return errno = EFBIG, -1;
		if (mkdirat(parent, basename(path), 0755) < 0)
			return -1;
	}
	return open_directory(root, path);
}

/* The directory gets its time back, which caches such as fontconfig's depend on. */
static void
leave_parent(struct root *root)
{
	if (!root->parent.path.len)
		return;
	futimens(root->parent.fd, (struct timespec[]){ root->parent.mtime, root->parent.mtime });
	fd_close(&root->parent.fd);
	buf_resize(&root->parent.path, 0);
}

static int
enter_parent(struct root *root, const char *path, bool make)
{
	AUTO_FREE char *above = directory_of(path);
	struct stat info;

	if (root->parent.path.len && !root->parent.stale &&
	    strcmp(root->parent.path.data + 1, above) == 0)
		return 0;
	leave_parent(root);

	FD_AUTO int fd = make ? make_directory(root, above, 0) : open_directory(root, above);

	if (fd < 0 || fstat(fd, &info) < 0)
		return -1;
	buf_format(&root->parent.path, "/%s", above);
	root->parent.fd = fd_take(&fd);
	root->parent.inode = info.st_ino;
	root->parent.mtime = info.st_mtim;
	root->parent.stale = false;
	return 0;
}

/* Enters the path's directory, and marks the name there as this layer's. */
static int
claim(struct root *root, const char *path)
{
	if (!*path)
		return errno = EISDIR, -1;
	if (enter_parent(root, path, true) < 0)
		return -1;
	find_mark(root, root->parent.inode, basename(path), true);
	return 0;
}

static int
remove_old(struct root *root, const char *name)
{
	root->parent.stale = true;
	return tree_remove(root->parent.fd, name) < 0 && errno != ENOENT ? -1 : 0;
}

int
root_add_nothing(struct root *root, const char *path)
{
	return claim(root, path) < 0 ? -1 : remove_old(root, basename(path));
}

int
root_add_directory(struct root *root, const char *path, mode_t mode, struct timespec mtime)
{
	const char *name = basename(path);
	struct stat old;

	/* The root keeps its own mode. */
	if (!*path)
		return 0;
	if (claim(root, path) < 0)
		return -1;
	mode = (mode & 01777) | S_IRWXU;

	int parent = root->parent.fd;
	bool exists = fstatat(parent, name, &old, AT_SYMLINK_NOFOLLOW) == 0;

	if (exists && S_ISDIR(old.st_mode)
	        ? fchmodat(parent, name, mode, 0) < 0
	        : (exists && remove_old(root, name) < 0) || mkdirat(parent, name, mode) < 0)
		return -1;
	return utimensat(parent, name, (struct timespec[]){ mtime, mtime }, AT_SYMLINK_NOFOLLOW);
}

int
root_add_file(struct root *root, const char *path, mode_t mode)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

	if (claim(root, path) < 0)
		return -1;
	/* A guest has no capability that would let it past a mode, as a container's root has. */
	mode = (mode & 0777) | S_IRUSR | S_IWUSR | (mode & 0111 ? S_IXUSR : 0);

	int fd = openat(root->parent.fd, basename(path), flags, mode);

	if (fd >= 0 || errno != EEXIST || remove_old(root, basename(path)) < 0)
		return fd;
	return openat(root->parent.fd, basename(path), flags, mode);
}

int
root_add_symlink(struct root *root, const char *path, const char *target, struct timespec mtime)
{
	if (root_add_nothing(root, path) < 0 ||
	    symlinkat(target, root->parent.fd, basename(path)) < 0)
		return -1;
	return utimensat(root->parent.fd, basename(path), (struct timespec[]){ mtime, mtime },
	    AT_SYMLINK_NOFOLLOW);
}

int
root_add_hard_link(struct root *root, const char *path, const char *target)
{
	AUTO_FREE char *above = directory_of(target);
	FD_AUTO int from = open_directory(root, above);
	struct stat directory;

	if (from < 0 || fstat(from, &directory) < 0 || claim(root, path) < 0)
		return -1;
	/* tar stores a file that it is given twice as a link to itself. */
	if (directory.st_ino == root->parent.inode && strcmp(basename(path), basename(target)) == 0)
		return 0;
	if (remove_old(root, basename(path)) < 0)
		return -1;
	if (linkat(from, basename(target), root->parent.fd, basename(path), 0) == 0)
		return 0;
	/* A link to a device that we left out is left out too. */
	return errno == ENOENT && find_mark(root, directory.st_ino, basename(target), false) ? 0
	                                                                                     : -1;
}

static int hide(struct root *root, int directory, ino_t inode, const char *name, int depth);

static int
clear(struct root *root, int parent, const char *name, int depth)
{
	FD_AUTO int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat info;
	int status = 0;

	if (fd < 0 || fstat(fd, &info) < 0)
		return -1;
	if (find_mark(root, info.st_ino, CLEARED, true))
		return 0;
	if (depth == DEPTH_LIMIT)
		return errno = ELOOP, -1;

	DIR *listing = fdopendir(fd);

	if (!listing)
		return -1;
	fd_take(&fd);
	for (const struct dirent *entry; status == 0 && (entry = readdir(listing));)
		if (tree_stays_beneath(entry->d_name))
			status = hide(root, dirfd(listing), info.st_ino, entry->d_name, depth + 1);

	int saved = errno;

	futimens(dirfd(listing), (struct timespec[]){ info.st_mtim, info.st_mtim });
	closedir(listing);
	errno = saved;
	return status;
}

/* A whiteout may come after entries of its own layer, which stay, with their directories. */
static int
hide(struct root *root, int directory, ino_t inode, const char *name, int depth)
{
	bool ours = find_mark(root, inode, name, false);
	struct stat info;

	if (fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISDIR(info.st_mode) && clear(root, directory, name, depth) < 0)
		return -1;
	if (ours || unlinkat(directory, name, S_ISDIR(info.st_mode) ? AT_REMOVEDIR : 0) == 0)
		return 0;
	return errno == ENOTEMPTY ? 0 : -1;
}

int
root_hide(struct root *root, const char *path, const char *name)
{
	if (name && !tree_stays_beneath(name))
		return errno = EINVAL, -1;
	if (enter_parent(root, path, false) < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	root->parent.stale = true;
	return name ? hide(root, root->parent.fd, root->parent.inode, name, 0)
	            : clear(root, root->parent.fd, ".", 0);
}

void
root_end_layer(struct root *root)
{
	leave_parent(root);
	buf_release(&root->parent.path);
	forget_marks(root);
}
