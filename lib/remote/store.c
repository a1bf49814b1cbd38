#include "remote/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"

int
store_open(struct error *err)
{
	AUTO_FREE char *path = NULL;

	return open_cache_directory("snapshot-v1", &path, err);
}

int
store_try_lock(int directory, const char *key, struct error *err)
{
	AUTO_FREE char *name = xformat(".%s.lock", key);
	FD_AUTO int lock = openat(directory, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0)
		return fail_errno(err, "cannot lock the setup %s", key);
	return fd_take(&lock);
}

jv
store_read(int directory, const char *key)
{
	return json_load(directory, key);
}

int
store_write(int directory, const char *key, jv entry, struct error *err)
{
	AUTO_FREE char *draft = xformat(".%s.new", key);
	BUF_AUTO struct buf text = { 0 };

	json_dump(&text, entry);
	if (write_file(directory, draft, O_CREAT | O_TRUNC, text.data) < 0 ||
	    renameat(directory, draft, directory, key) < 0)
		return fail_errno(err, "cannot store the setup in SBX_CACHE_DIR");
	return 0;
}

void
store_touch(int directory, const char *key)
{
	utimensat(directory, key, NULL, 0);
}

void
store_remove(int directory, const char *key)
{
	unlinkat(directory, key, 0);
}

int
store_list(jv *records, struct error *err)
{
	JSON_AUTO jv keys = jv_array();
	FD_AUTO int directory = store_open(err);

	if (directory < 0 || directory_names(directory, &keys) < 0)
		return directory < 0 ? -1 : fail_errno(err, "cannot read SBX_CACHE_DIR");
	JSON_EACH (key, keys) {
		jv entry = store_read(directory, json_string(key.value, ""));
		struct stat used = { 0 };

		fstatat(directory, json_string(key.value, ""), &used, 0);
		json_delete(&entry, "account");
		json_delete(&entry, "version");
		json_set(&entry, "key", jv_copy(key.value));
		json_set(&entry, "used_at", json_time(used.st_mtime));
		json_push(records, json_object("sbx_setup", entry));
	}
	return 0;
}
