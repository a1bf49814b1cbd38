#include "remote/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"

static int
store(struct error *err)
{
	static int directory = -1;
	static char *path;
	struct error ignored;

	if (directory < 0)
		directory = open_cache_directory("snapshot-v1", &path, err ? err : &ignored);
	return directory;
}

int
store_try_lock(const char *key, struct error *err)
{
	AUTO_FREE char *name = xformat(".%s.lock", key);

	if (store(err) < 0)
		return -1;

	FD_AUTO int lock = openat(store(err), name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0)
		return fail_errno(err, "cannot lock the setup %s", key);
	return fd_take(&lock);
}

jv
store_read(const char *key)
{
	return json_load(store(NULL), key);
}

int
store_write(const char *key, jv entry, struct error *err)
{
	AUTO_FREE char *draft = xformat(".%s.new", key);
	BUF_AUTO struct buf text = { 0 };
	int directory = store(err);

	json_dump(&text, entry);
	if (write_file(directory, draft, O_CREAT | O_TRUNC, text.data) < 0 ||
	    renameat(directory, draft, directory, key) < 0)
		return fail_errno(err, "cannot store the setup in SBX_CACHE_DIR");
	return 0;
}

void
store_touch(const char *key)
{
	utimensat(store(NULL), key, NULL, 0);
}

void
store_remove(const char *key)
{
	unlinkat(store(NULL), key, 0);
}

int
store_list(jv *records, struct error *err)
{
	JSON_AUTO jv keys = jv_array();
	int directory = store(err);

	if (directory < 0 || directory_names(directory, &keys) < 0)
		return directory < 0 ? -1 : fail_errno(err, "cannot read SBX_CACHE_DIR");
	JSON_EACH (key, keys) {
		jv entry = store_read(json_string(key.value, ""));
		struct stat used = { 0 };

		fstatat(directory, json_string(key.value, ""), &used, 0);
		json_delete(&entry, "account");
		json_set(&entry, "key", jv_copy(key.value));
		json_set(&entry, "used_at", json_time(used.st_mtime));
		json_push(records, json_object("sbx_setup", entry));
	}
	return 0;
}
