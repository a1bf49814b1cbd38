#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "local/setup/setup.h"

#define DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

int
setup_cache(const char **path, struct error *err)
{
	static _Thread_local int directory = -1;
	static _Thread_local char *real_path;

	if (directory < 0)
		directory = open_cache_directory("setup-v1", &real_path, err);
	if (path)
		*path = real_path;
	return directory;
}

static bool
is_key(const char *name)
{
	return strlen(name) == SETUP_KEY_SIZE - 1 && !name[strspn(name, "0123456789abcdef")];
}

/*
 * Returns whether the name still leads to this directory, which may have been pruned while we
 * waited for its lock.
 */
static bool
is_still_there(int cache, const char *name, int directory)
{
	struct stat held, named;

	return fstat(directory, &held) == 0 && fstatat(cache, name, &named, 0) == 0 &&
	    held.st_ino == named.st_ino;
}

int
setup_open(struct setup *setup, struct error *err)
{
	const char *path;
	int cache = setup_cache(&path, err);

	if (cache < 0)
		return -1;

	FD_AUTO int directory = is_key(setup->key) ? openat(cache, setup->key, DIRECTORY) : -1;

	if (directory < 0 || flock(directory, LOCK_SH) < 0 ||
	    !is_still_there(cache, setup->key, directory))
		return 0;
	/* The file's modification time records the setup's last use. */
	utimensat(directory, "info.json", NULL, 0);
	setup->path = xformat("%s/%s", path, setup->key);
	setup->directory = fd_take(&directory);
	return 1;
}

void
setup_release(struct setup *setup)
{
	fd_close(&setup->directory);
	free(setup->path);
	setup->path = NULL;
}

static jv
describe(int cache, const char *key)
{
	FD_AUTO int directory = openat(cache, key, DIRECTORY);
	jv info = json_load(directory, "info.json");
	struct stat used = { 0 };

	json_delete(&info, "room");
	fstatat(directory, "info.json", &used, 0);
	json_set(&info, "key", json_text(key));
	json_set(&info, "used_at", json_time(used.st_mtime));
	json_set(&info, "in_use", jv_bool(flock(directory, LOCK_EX | LOCK_NB) < 0));
	return json_object("sbx_setup", info);
}

int
setup_list(jv *records, struct error *err)
{
	int cache = setup_cache(NULL, err);
	JSON_AUTO jv names = jv_array();

	if (cache < 0 || directory_names(cache, &names) < 0)
		return cache < 0 ? -1 : fail_errno(err, "cannot read SBX_CACHE_DIR");
	JSON_EACH (name, names)
		if (is_key(json_string(name.value, "")))
			json_push(records, describe(cache, json_string(name.value, "")));
	return 0;
}

int
setup_remove(const char *key, struct error *err)
{
	char token[TOKEN_SIZE];
	int cache = setup_cache(NULL, err);

	if (cache < 0)
		return -1;
	random_token(token);

	AUTO_FREE char *renamed = xformat("%s.%s.build", key, token);
	FD_AUTO int directory = openat(cache, key, DIRECTORY);

	if (directory < 0)
		return errno == ENOENT ? 1 : fail_errno(err, "cannot open the setup %s", key);
	if (flock(directory, LOCK_EX | LOCK_NB) < 0)
		return 0;
	/* It is renamed first, so that a half-removed setup is never taken for a whole one. */
	if (is_still_there(cache, key, directory) &&
	    (renameat(cache, key, cache, renamed) < 0 || tree_remove(cache, renamed) < 0))
		return fail_errno(err, "cannot remove the setup %s", key);
	return 1;
}

void
setup_sweep(void)
{
	struct error ignored;
	int cache = setup_cache(NULL, &ignored);
	JSON_AUTO jv names = jv_array();

	if (cache < 0)
		return;
	/* A builder makes and locks its directory under this lock. */
	flock(cache, LOCK_EX);
	directory_names(cache, &names);
	flock(cache, LOCK_UN);
	JSON_EACH (each, names) {
		const char *name = json_string(each.value, "");
		FD_AUTO int directory =
		    fnmatch("*.build", name, 0) == 0 ? openat(cache, name, DIRECTORY) : -1;

		if (directory >= 0 && flock(directory, LOCK_EX | LOCK_NB) == 0)
			tree_remove(cache, name);
	}
}
