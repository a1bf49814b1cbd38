#include "local/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "config/paths.h"
#include "tree/tree.h"

#define DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static struct {
	const char *folder, *noun;
	size_t key_len;
	pthread_mutex_t making;
	/* A failure is remembered, or every record of a batch would try again. */
	struct error failure;
	char failed_key[65];
} caches[] = {
	[CACHE_SETUPS] = { "setup-v1", "setup", 32, PTHREAD_MUTEX_INITIALIZER },
	[CACHE_IMAGES] = { "image-v1", "image", 64, PTHREAD_MUTEX_INITIALIZER },
};

int
cache_folder(enum cache_kind kind, const char **path, struct error *err)
{
	static _Thread_local int folders[CACHE_KINDS];
	static _Thread_local char *paths[CACHE_KINDS];

	if (!paths[kind])
		folders[kind] = open_cache_directory(caches[kind].folder, &paths[kind], err);
	if (path)
		*path = paths[kind];
	return folders[kind];
}

static bool
is_key(enum cache_kind kind, const char *name)
{
	return strlen(name) == caches[kind].key_len && !name[strspn(name, "0123456789abcdef")];
}

/*
 * Returns whether the name still leads to this directory, which may have been pruned while we
 * waited for its lock.
 */
static bool
is_still_there(int folder, const char *name, int directory)
{
	struct stat held, named;

	return fstat(directory, &held) == 0 && fstatat(folder, name, &named, 0) == 0 &&
	    held.st_ino == named.st_ino;
}

int
cache_open(enum cache_kind kind, const char *key, char **path, int *directory, struct error *err)
{
	const char *folder_path;
	int folder = cache_folder(kind, &folder_path, err);

	if (folder < 0)
		return -1;

	FD_AUTO int entry = is_key(kind, key) ? openat(folder, key, DIRECTORY) : -1;

	if (entry < 0 || flock(entry, LOCK_SH) < 0 || !is_still_there(folder, key, entry))
		return 0;
	/* The file's modification time records the entry's last use. */
	utimensat(entry, "info.json", NULL, 0);
	*path = xformat("%s/%s", folder_path, key);
	*directory = fd_take(&entry);
	return 1;
}

/* The wait ends, because making has a timeout and the lock is released when its process dies. */
static int
lock_key(enum cache_kind kind, const char *key, struct error *err)
{
	int folder = cache_folder(kind, NULL, err);

	if (folder < 0)
		return -1;

	AUTO_FREE char *digits = xformat("%.7s", key);
	struct flock byte = { .l_type = F_WRLCK, .l_start = strtol(digits, NULL, 16), .l_len = 1 };
	FD_AUTO int lock = openat(folder, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock >= 0 && fcntl(lock, F_OFD_SETLK, &byte) == 0)
		return fd_take(&lock);
	if (lock >= 0)
		say("waiting for another process to finish the same %s", caches[kind].noun);
	if (lock < 0 || fcntl(lock, F_OFD_SETLKW, &byte) < 0)
		return fail_errno(err, "cannot lock SBX_CACHE_DIR");
	return fd_take(&lock);
}

/* Closing is not enough, since a child that another thread is starting may hold a copy. */
static void
unlock_key(int *lock)
{
	fcntl(*lock, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
	fd_close(lock);
}

static int
make_once(enum cache_kind kind, const char *key, const struct cache_maker *maker, struct error *err)
{
	__attribute__((cleanup(unlock_key))) int lock = lock_key(kind, key, err);
	int found = lock < 0 ? -1 : maker->open(maker->context, err);

	if (found != 0)
		return found;
	if (strcmp(key, caches[kind].failed_key) == 0) {
		*err = caches[kind].failure;
		return -1;
	}
	if (maker->make(maker->context, err) == 0)
		return 1;
	caches[kind].failure = *err;
	snprintf(caches[kind].failed_key, sizeof caches[kind].failed_key, "%s", key);
	return -1;
}

int
cache_obtain(
    enum cache_kind kind, const char *key, const struct cache_maker *maker, struct error *err)
{
	int status = maker->open(maker->context, err);

	if (status == 0) {
		pthread_mutex_lock(&caches[kind].making);
		status = make_once(kind, key, maker, err);
		pthread_mutex_unlock(&caches[kind].making);
	}
	return status < 0 ? -1 : 0;
}

static char *
unfinished_name(const char *key)
{
	char token[TOKEN_SIZE];

	random_token(token);
	return xformat("%s.%s.build", key, token);
}

int
cache_begin(enum cache_kind kind, const char *key, char **path, struct error *err)
{
	const char *folder_path;
	int folder = cache_folder(kind, &folder_path, err);
	AUTO_FREE char *name = unfinished_name(key);

	if (folder < 0)
		return -1;
	cache_sweep(kind);
	flock(folder, LOCK_SH);

	int directory = mkdirat(folder, name, 0700) < 0 ? -1 : openat(folder, name, DIRECTORY);

	if (directory < 0) {
		error_set_errno(err, "cannot write in SBX_CACHE_DIR");
	} else {
		flock(directory, LOCK_SH);
		*path = xformat("%s/%s", folder_path, name);
	}
	flock(folder, LOCK_UN);
	return directory;
}

int
cache_commit(enum cache_kind kind, const char *key, const char *path, int directory, jv info,
    struct error *err)
{
	int folder = cache_folder(kind, NULL, err);
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, info);
	/* Sync before the rename, or a crash could leave an entry of empty files. */
	if (write_file(directory, "info.json", O_CREAT, text.data) < 0 || syncfs(directory) < 0 ||
	    renameat(folder, path, folder, key) < 0)
		return fail_errno(err, "cannot store the %s in SBX_CACHE_DIR", caches[kind].noun);
	return 0;
}

static jv
describe(int folder, const char *key)
{
	FD_AUTO int directory = openat(folder, key, DIRECTORY);
	jv info = json_load(directory, "info.json");
	struct stat used = { 0 };

	fstatat(directory, "info.json", &used, 0);
	json_set(&info, "key", json_text(key));
	json_set(&info, "used_at", json_time(used.st_mtime));
	json_set(&info, "in_use", jv_bool(flock(directory, LOCK_EX | LOCK_NB) < 0));
	return info;
}

int
cache_list(enum cache_kind kind, jv *entries, struct error *err)
{
	int folder = cache_folder(kind, NULL, err);
	JSON_AUTO jv names = jv_array();

	if (folder < 0 || directory_names(folder, &names) < 0)
		return folder < 0 ? -1 : fail_errno(err, "cannot read SBX_CACHE_DIR");
	JSON_EACH (name, names)
		if (is_key(kind, json_string(name.value, "")))
			json_push(entries, describe(folder, json_string(name.value, "")));
	return 0;
}

int
cache_remove(enum cache_kind kind, const char *key, struct error *err)
{
	const char *noun = caches[kind].noun;
	int folder = cache_folder(kind, NULL, err);

	if (folder < 0)
		return -1;

	AUTO_FREE char *renamed = unfinished_name(key);
	FD_AUTO int directory = openat(folder, key, DIRECTORY);

	if (directory < 0)
		return errno == ENOENT ? 1 : fail_errno(err, "cannot open the %s %s", noun, key);
	if (flock(directory, LOCK_EX | LOCK_NB) < 0)
		return 0;
	/* It is renamed first, so that a half-removed entry is never taken for a whole one. */
	if (is_still_there(folder, key, directory) &&
	    (renameat(folder, key, folder, renamed) < 0 || tree_remove(folder, renamed) < 0))
		return fail_errno(err, "cannot remove the %s %s", noun, key);
	return 1;
}

void
cache_sweep(enum cache_kind kind)
{
	struct error ignored;
	int folder = cache_folder(kind, NULL, &ignored);
	JSON_AUTO jv names = jv_array();

	if (folder < 0)
		return;
	/* A maker creates and locks its directory under this lock. */
	flock(folder, LOCK_EX);
	directory_names(folder, &names);
	flock(folder, LOCK_UN);
	JSON_EACH (each, names) {
		const char *name = json_string(each.value, "");
		FD_AUTO int directory =
		    fnmatch("*.build", name, 0) == 0 ? openat(folder, name, DIRECTORY) : -1;

		if (directory >= 0 && flock(directory, LOCK_EX | LOCK_NB) == 0)
			tree_remove(folder, name);
	}
}
