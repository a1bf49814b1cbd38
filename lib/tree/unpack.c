/*
 * On the host this code writes what a guest chose.  Each entry's directory is opened afresh with no
 * link followed, and a file or link is made under a new name and renamed, so nothing that is
 * already there is ever written through.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/os.h"
#include "tree/tree.h"

/* Beyond this, read-only directories stay writable for their owner. */
#define MODES_LIMIT (8 << 20)

static int
open_directory(int directory, const char *path, int flags)
{
	return tree_open_beneath(directory, path, flags | O_DIRECTORY);
}

static const char *
last_name(const struct tree_unpacker *u)
{
	const char *slash = strrchr(u->path.data, '/');

	return slash ? slash + 1 : u->path.data;
}

void
tree_unpack_abandon(const struct tree_unpacker *u)
{
	if (u->parent.fd >= 0)
		unlinkat(u->parent.fd, u->is_direct ? last_name(u) : u->temporary, 0);
}

static void
discard_temporary(struct tree_unpacker *u)
{
	fd_close(&u->file);
	tree_unpack_abandon(u);
	u->is_direct = false;
}

static int
note_failure(struct tree_unpacker *u)
{
	if (!*u->failure.code)
		error_set_errno(
		    &u->failure, "cannot write '%.400s%.400s'", u->prefix, u->path.data);
	discard_temporary(u);
	return TREE_SKIP;
}

static int
rename_temporary(const struct tree_unpacker *u)
{
	return renameat(u->parent.fd, u->temporary, u->parent.fd, last_name(u));
}

static void
defer_mode(struct tree_unpacker *u, const char *path, int mode)
{
	if (u->modes.len < MODES_LIMIT)
		buf_format(&u->modes, "%c%04o%s", '\0', mode, path);
}

/* Opens the parent directory of the current entry.  Only the user's own tree may reuse the last. */
static int
open_parent(struct tree_unpacker *u)
{
	struct stat info;

	if (!u->dropped && tree_parent_holds(&u->parent, u->path.data))
		return 0;
	tree_parent_release(&u->parent);
	if (tree_parent_open(&u->parent, u->directory, u->path.data) < 0)
		return -1;
	if (!u->dropped && fstat(u->parent.fd, &info) == 0 && !(info.st_mode & S_IWUSR) &&
	    fchmodat(u->parent.fd, ".", info.st_mode | S_IWUSR, 0) == 0)
		defer_mode(u, u->parent.path.data, (int)info.st_mode & 07777);
	return 0;
}

static int
make_link(const struct tree_unpacker *u, const char *target)
{
	return symlinkat(target, u->parent.fd, u->temporary) < 0 ? -1 : rename_temporary(u);
}

static int
make_checked_link(void *unpacker, const char *path, const char *target)
{
	struct tree_unpacker *u = unpacker;

	buf_resize(&u->path, 0);
	buf_add_string(&u->path, path);
	if (open_parent(u) == 0 && make_link(u, target) == 0)
		return 0;
	note_failure(u);
	return -1;
}

static void
drop_link(void *unpacker, const char *path, const char *why)
{
	((struct tree_unpacker *)unpacker)->dropped(unpacker, path, why);
}

static int
hold_link(struct tree_unpacker *u, const struct tree_entry *entry, struct error *err)
{
	int held = tree_links_add(&u->links, u->path.data, entry->path, entry->target, err);

	if (held == 0)
		drop_link(u, u->path.data, "a link that leaves the directory");
	return held < 0 ? -1 : 0;
}

static void
note_arrival(struct tree_unpacker *u, int fd)
{
	struct stat info;

	if (u->dropped && fstat(fd, &info) == 0)
		tree_links_note_arrival(&u->links, &info);
}

static int
make_directory(struct tree_unpacker *u, int mode)
{
	bool made = mkdirat(u->parent.fd, last_name(u), 0700) == 0;

	if (!made && errno != EEXIST)
		return -1;

	FD_AUTO int directory =
	    open_directory(u->parent.fd, last_name(u), made ? O_RDONLY : O_PATH);

	if (directory < 0)
		return -1;
	note_arrival(u, directory);
	/* A directory that was there keeps its mode. */
	if (!made)
		return 0;
	mode &= ~u->umask;
	if ((mode & 0700) != 0700)
		defer_mode(u, u->path.data, mode);
	return fchmod(directory, mode | 0700);
}

static int
start_file(struct tree_unpacker *u, int mode)
{
	struct stat old;
	bool exists = fstatat(u->parent.fd, last_name(u), &old, AT_SYMLINK_NOFOLLOW) == 0;

	if (exists && S_ISDIR(old.st_mode)) {
		errno = EISDIR;
		return -1;
	}
	if (mode == TREE_ANY_MODE)
		mode = exists && S_ISREG(old.st_mode) ? (int)(old.st_mode & 0777) : 0644;
	u->file = openat(u->parent.fd, u->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return u->file < 0 ? -1 : fchmod(u->file, mode & ~u->umask);
}

/* A small new file of the user's own tree is spared the rename, since it replaces nothing. */
static int
start_new_file(struct tree_unpacker *u, const struct tree_entry *entry, int mode)
{
	if (!u->dropped && *entry->path && entry->size < CHUNK)
		u->file = openat(
		    u->parent.fd, last_name(u), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	u->is_direct = u->file >= 0;
	if (!u->is_direct)
		return start_file(u, mode);
	return fchmod(u->file, (mode == TREE_ANY_MODE ? 0644 : mode) & ~u->umask);
}

static int
finish_file(struct tree_unpacker *u)
{
	struct timespec time = { u->mtime_ns / 1000000000, u->mtime_ns % 1000000000 };

	if (time.tv_nsec < 0)
		time = (struct timespec){ time.tv_sec - 1, time.tv_nsec + 1000000000 };
	if (u->keep_times && u->mtime_ns != TREE_NOW)
		futimens(u->file, (struct timespec[]){ time, time });
	note_arrival(u, u->file);
	if (close(fd_take(&u->file)) < 0 || (!u->is_direct && rename_temporary(u) < 0))
		return -1;
	u->is_direct = false;
	return 0;
}

static int
check_size(const struct tree_unpacker *u, int64_t more, struct error *err)
{
	if (!u->size_limit || more <= u->size_limit - u->size - u->entries * 4096)
		return 0;
	return fail(err, "too_large", "'%.800s' passes the limit of %lld bytes; see --max-size",
	    u->path.data, (long long)u->size_limit);
}

int
tree_check_room(const char *path, int64_t size, int64_t room, struct error *err)
{
	if (room < 0 || size <= room)
		return 0;
	return fail(err, "disk_full",
	    "cannot write '%.800s': it needs %lld bytes, and the disk has room for %lld; "
	    "free some space there",
	    path, (long long)size, (long long)room);
}

/* A directory's files may replace others, so it is refused only if it exceeds the whole disk.  A
 * small file in it is not worth the question. */
static int
check_room(const struct tree_unpacker *u, const struct tree_entry *entry, struct error *err)
{
	struct statvfs disk;

	if (entry->size < (*entry->path ? CHUNK : 1) || fstatvfs(u->parent.fd, &disk) < 0 ||
	    !disk.f_blocks || (disk.f_flag & ST_RDONLY))
		return 0;

	AUTO_FREE char *path = xformat("%s%s", u->prefix, u->path.data);

	return tree_check_room(path, entry->size,
	    (int64_t)(disk.f_frsize * (entry->type == TREE_FILE ? disk.f_bfree : disk.f_blocks)),
	    err);
}

static int
unpack_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct tree_unpacker *u = (struct tree_unpacker *)sink;
	const char *name = *entry->path && strcmp(u->name, ".") == 0 ? "" : u->name;
	int mode = entry->mode, status = 0;

	buf_resize(&u->path, 0);
	buf_format(&u->path, "%s%s%s", name, *name && *entry->path ? "/" : "", entry->path);
	if (open_parent(u) < 0) {
		/* Its directory may have been sent as a link, which is not made yet. */
		errno = u->dropped && errno == ENOENT ? ENOTDIR : errno;
		return note_failure(u);
	}
	u->entries += *entry->path != '\0';
	if (check_size(u, entry->size, err) < 0 || (!u->dropped && check_room(u, entry, err) < 0))
		return -1;
	if (u->dropped && mode != TREE_ANY_MODE && (mode & (S_ISUID | S_ISGID))) {
		u->dropped(u, u->path.data, "its set-id bit");
		mode &= ~(S_ISUID | S_ISGID);
	}
	u->mtime_ns = entry->mtime_ns;
	if (entry->type == TREE_FILE)
		status = start_new_file(u, entry, mode);
	else if (entry->type == TREE_DIRECTORY)
		status = make_directory(u, mode == TREE_ANY_MODE ? 0755 : mode);
	else if (entry->type == TREE_LINK && u->dropped)
		return hold_link(u, entry, err);
	else if (entry->type == TREE_LINK)
		status = make_link(u, entry->target);
	else if (u->dropped)
		u->dropped(u, u->path.data, "a special file");
	return status < 0 ? note_failure(u) : 0;
}

static int
unpack_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct tree_unpacker *u = (struct tree_unpacker *)sink;

	if (check_size(u, (int64_t)len, err) < 0)
		return -1;
	u->size += (int64_t)len;
	if (u->file < 0 || (len ? write_all(u->file, bytes, len) : finish_file(u)) == 0)
		return 0;

	bool full = errno == ENOSPC || errno == EDQUOT;

	note_failure(u);
	if (!full)
		return 0;
	/* Stop on a full disk, because the rest of the stream may be huge. */
	*err = u->failure;
	return -1;
}

struct tree_unpacker
tree_unpacker(int directory, const char *name)
{
	struct tree_unpacker u = { .sink = { unpack_entry, unpack_data },
		.directory = directory,
		.name = name,
		.prefix = "",
		.parent.fd = -1,
		.file = -1 };
	char token[TOKEN_SIZE];

	random_token(token);
	snprintf(u.temporary, sizeof u.temporary, ".sbx-%s", token);
	return u;
}

/* The modes are applied in reverse, so a directory becomes read-only after those inside it. */
static void
apply_directory_modes(struct tree_unpacker *u)
{
	while (u->modes.len) {
		char *item = (char *)memrchr(u->modes.data, '\0', u->modes.len) + 1;
		FD_AUTO int directory = open_directory(u->directory, item + 4, O_RDONLY);

		item[4] = '\0';
		if (directory >= 0)
			fchmod(directory, strtol(item, NULL, 8));
		buf_resize(&u->modes, item - 1 - u->modes.data);
	}
}

int
tree_unpack_end(struct tree_unpacker *u, int status, struct error *err)
{
	discard_temporary(u);
	tree_links_finish(
	    &u->links, &(struct tree_link_maker){ u->directory, u, make_checked_link, drop_link });
	tree_parent_release(&u->parent);
	apply_directory_modes(u);
	buf_release(&u->modes);
	buf_release(&u->path);
	if (status < 0 || !*u->failure.code)
		return status;
	*err = u->failure;
	return -1;
}
