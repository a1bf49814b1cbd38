#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/setup/setup.h"
#include "sandbox/names.h"
#include "sandbox/setup.h"

static int
put_settings(const struct sbx *box, jv files, struct secrets *secrets, struct error *err)
{
	JSON_EACH_KEY (file, files) {
		BUF_AUTO struct buf text = { 0 };

		if (read_file(AT_FDCWD, json_string(file.value, ""), 16 << 20, &text) < 0)
			return fail_errno(err, "cannot read '%s'", json_string(file.value, ""));
		secrets_add_urls(secrets, buf_string(&text));
		if (box_put_bytes(box, file.key, text.data, text.len, 0600, err) < 0)
			return -1;
	}
	return 0;
}

static void
add_strings(struct strvec *words, jv array, const struct strvec *after)
{
	JSON_EACH (each, array)
		strvec_add(words, json_string(each.value, ""));
	for (size_t i = 0; i < after->count; i++)
		strvec_add(words, after->at[i]);
}

/* Runs the command in a sandbox of its own, whose directories are those of the layer. */
static int
fill(const struct sbx_spec *given, const struct setup *layer, struct error *err)
{
	bool open_net = !given->allow.count || given->setup_open_net || given->setup_offline;
	__attribute__((cleanup(settings_release))) struct settings settings;
	STRVEC_AUTO struct strvec env = { 0 }, mounts = { 0 };
	SECRETS_AUTO struct secrets secrets = { 0 };
	struct sbx box = { &local_backend };
	struct error late;

	settings_gather(open_net, &settings);
	JSON_EACH (pair, settings.env)
		secrets_add_variable(&secrets, json_string(pair.value, ""));
	add_strings(&env, settings.env, &given->env);
	add_strings(&mounts, settings.directories, &given->mounts);
	random_token(box.name);

	/* Limits that suit the programs may be too tight for an installer. */
	const struct sbx_spec spec = { .ttl_ms = given->setup_timeout_ms + 60000,
		.memory = MAX(given->memory, DEFAULT_MEMORY),
		.procs = MAX(given->procs, DEFAULT_PROCS),
		.env = env,
		.mounts = mounts,
		.programs = given->programs,
		.image = given->image,
		.net = open_net && !given->setup_offline ? "open" : NULL,
		.allow = open_net ? (struct strvec){ 0 } : given->allow };

	if (local_start(&box, &spec, layer, given->setup_disk, NULL, err) < 0)
		return -1;

	int status = put_settings(&box, settings.files, &secrets, err) < 0
	    ? -1
	    : sbx_run_setup_hiding(&box, given, &secrets, box_exec, err);

	/* Only the keeper's reply to a delete proves that no process can still write. */
	return local_delete(&box, status < 0 ? &late : err) < 0 ? -1 : status;
}

struct size_sink {
	struct tree_sink sink;
	long long bytes, entries;
	bool closed; /* It has a file that even its owner cannot read. */
};

static int
add_size(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct size_sink *size = (struct size_sink *)sink;

	(void)err;
	size->bytes += MIN(entry->size, 1LL << 40);
	size->entries++;
	size->closed |= !(entry->mode & S_IRUSR);
	return 0;
}

/* Adds the directory's bytes to "size".  If it can be copied, "room" gets the size of a copy. */
static void
measure(const struct setup *layer, const struct guest_directory *directory, jv *info)
{
	AUTO_FREE char *path = sbx_join(layer->path, directory->name);
	struct size_sink size = { { add_size, NULL } };
	jv room = jv_copy(json_at(*info, "room"));
	struct error unreadable;

	if (tree_walk(path, TREE_AS_IT_IS, &size.sink, &unreadable) == 0 && !size.closed)
		json_set(&room, directory->name, json_count(size.bytes + size.entries * 4096));
	json_set(info, "room", room);
	json_set(info, "size", json_count((long long)json_number(*info, "size") + size.bytes));
}

static int
freeze(const struct sbx_spec *spec, const struct setup *layer, int cache, struct error *err)
{
	JSON_AUTO jv info = json_object("command", sbx_setup_line(spec), "image",
	    json_text(spec->image), "created_at", json_time(time(NULL)));
	BUF_AUTO struct buf text = { 0 };

	for (size_t i = 0; i < COUNT(guest_directories); i++) {
		const struct guest_directory *directory = &guest_directories[i];

		if (directory->frozen
		        ? fchmodat(layer->directory, directory->name, directory->mode, 0) < 0
		        : directory->on_disk && tree_remove(layer->directory, directory->name) < 0)
			return fail_errno(err, "cannot freeze the setup");
		if (directory->frozen)
			measure(layer, directory, &info);
	}
	json_dump(&text, info);
	/* Sync before the rename, or a crash could leave a cached setup of empty files. */
	if (write_file(layer->directory, "info.json", O_CREAT, text.data) < 0 ||
	    syncfs(layer->directory) < 0 || renameat(cache, layer->path, cache, layer->key) < 0)
		return fail_errno(err, "cannot store the setup in SBX_CACHE_DIR");
	return 0;
}

static int
build(const struct sbx_spec *spec, struct setup *setup, int cache, const char *cache_path,
    struct error *err)
{
	SETUP_AUTO struct setup layer = *setup;
	char token[TOKEN_SIZE];

	setup_sweep();
	random_token(token);
	layer.path = xformat("%s/%s.%s.build", cache_path, setup->key, token);
	flock(cache, LOCK_SH);
	if (mkdir(layer.path, 0700) == 0)
		layer.directory = open(layer.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	int status = layer.directory < 0 ? fail_errno(err, "cannot write in SBX_CACHE_DIR") : 0;

	flock(layer.directory, LOCK_SH);
	flock(cache, LOCK_UN);
	sbx_announce_setup(spec);
	if (status == 0 && fill(spec, &layer, err) == 0 && freeze(spec, &layer, cache, err) == 0)
		return setup_open(setup, err) > 0 ? 0
		                                  : fail(err, "io_error", "the setup has vanished");
	tree_remove(cache, layer.path);
	return -1;
}

/* The wait ends, because a build has a timeout and its lock is released when its process dies. */
static int
lock_key(int cache, const char *key, struct error *err)
{
	AUTO_FREE char *digits = xformat("%.7s", key);
	struct flock byte = { .l_type = F_WRLCK, .l_start = strtol(digits, NULL, 16), .l_len = 1 };
	FD_AUTO int lock = openat(cache, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock >= 0 && fcntl(lock, F_OFD_SETLK, &byte) == 0)
		return fd_take(&lock);
	if (lock >= 0)
		say("waiting for another process to finish the same setup");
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
build_once(const struct sbx_spec *spec, struct setup *setup, struct error *err)
{
	/* A failure is remembered, or every record of a batch would run the failing setup again. */
	static struct error failure;
	const char *cache_path;
	int cache = setup_cache(&cache_path, err), found;
	__attribute__((cleanup(unlock_key))) int lock = lock_key(cache, setup->key, err);

	if (lock < 0 || (found = setup_open(setup, err)) < 0)
		return -1;
	if (found || (!*failure.code && build(spec, setup, cache, cache_path, &failure) == 0))
		return 0;
	*err = failure;
	return -1;
}

int
setup_obtain(const struct sbx_spec *spec, struct setup *setup, struct error *err)
{
	static pthread_mutex_t building = PTHREAD_MUTEX_INITIALIZER;

	setup_key(spec, setup->key);

	int status = setup_open(setup, err);

	if (status == 0) {
		pthread_mutex_lock(&building);
		status = build_once(spec, setup, err);
		pthread_mutex_unlock(&building);
	}
	return status < 0 ? -1 : 0;
}
