#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/setup/root/root.h"
#include "sandbox/names.h"
#include "sandbox/setup.h"

static int
put_settings(const struct sbx *box, const struct settings *settings, struct secrets *secrets,
    struct error *err)
{
	JSON_EACH_KEY (file, settings->texts) {
		const char *text = json_string(file.value, "");

		secrets_add_urls(secrets, text);
		if (box_put_bytes(box, file.key, text, strlen(text), 0644, err) < 0)
			return -1;
	}
	JSON_EACH_KEY (file, settings->files) {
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
fill(const struct sbx_spec *given, struct setup_files *files, const struct setup *layer,
    struct error *err)
{
	bool open_net = sbx_setup_has_open_net(given) || given->setup_offline;
	__attribute__((cleanup(settings_release))) struct settings settings;
	STRVEC_AUTO struct strvec env = { 0 }, mounts = { 0 };
	SECRETS_AUTO struct secrets secrets = { 0 };
	struct sbx box = { &local_backend };
	struct error late;

	settings_gather(open_net, given->image, &settings);
	JSON_EACH (pair, settings.env)
		secrets_add_variable(&secrets, json_string(pair.value, ""));
	if (given->image)
		root_add_variables(&env);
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
		.opened_image = given->opened_image,
		.net = open_net && !given->setup_offline ? "open" : NULL,
		.allow = open_net ? (struct strvec){ 0 } : given->allow };

	if ((given->image && root_copy(given->opened_image, layer, err) < 0) ||
	    local_start(&box, &spec, layer, given->setup_disk, NULL, err) < 0)
		return -1;

	int status = put_settings(&box, &settings, &secrets, err) < 0 ||
	        (*files->digest && box_put(&box, ".", &files->source, err) < 0) ||
	        (given->image && root_prepare(&box, layer, err) < 0)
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
measure(const struct setup *layer, const char *name, jv *info)
{
	AUTO_FREE char *path = sbx_join(layer->path, name);
	struct size_sink size = { { add_size, NULL } };
	jv room = jv_copy(json_at(*info, "room"));
	struct error unreadable;

	if (tree_walk(path, TREE_AS_IT_IS, &size.sink, &unreadable) == 0 && !size.closed)
		json_set(&room, name, json_count(size.bytes + size.entries * 4096));
	json_set(info, "room", room);
	json_set(info, "size", json_count((long long)json_number(*info, "size") + size.bytes));
}

static int
freeze(const struct sbx_spec *spec, const struct setup *layer, struct error *err)
{
	JSON_AUTO jv info =
	    json_object("version", json_count(SETUP_VERSION), "command", sbx_setup_line(spec),
	        "image", json_text(spec->image), "created_at", json_time(time(NULL)));

	for (size_t i = 0; i < COUNT(guest_directories); i++) {
		const struct guest_directory *directory = &guest_directories[i];

		if (directory->frozen
		        ? fchmodat(layer->directory, directory->name, directory->mode, 0) < 0
		        : directory->on_disk && tree_remove(layer->directory, directory->name) < 0)
			return fail_errno(err, "cannot freeze the setup");
		if (directory->frozen)
			measure(layer, directory->name, &info);
	}
	if (spec->image && root_freeze(spec->opened_image, layer, err) < 0)
		return -1;
	if (spec->image)
		measure(layer,
		    setup_has(layer, LAYER_WHOLE_ROOT) ? LAYER_WHOLE_ROOT : LAYER_CHANGED_ROOT,
		    &info);
	return cache_commit(CACHE_SETUPS, layer->key, layer->path, layer->directory, info, err);
}

struct wanted {
	const struct sbx_spec *spec;
	struct setup *setup;
	struct setup_files files;
};

static int
open_wanted(void *context, struct error *err)
{
	return setup_open(((struct wanted *)context)->setup, err);
}

static int
build(void *context, struct error *err)
{
	const struct sbx_spec *spec = ((struct wanted *)context)->spec;
	struct setup *setup = ((struct wanted *)context)->setup;
	SETUP_AUTO struct setup layer = *setup;

	if ((layer.directory = cache_begin(CACHE_SETUPS, setup->key, &layer.path, err)) < 0)
		return -1;
	sbx_announce_setup(spec);
	if (fill(spec, &((struct wanted *)context)->files, &layer, err) == 0 &&
	    freeze(spec, &layer, err) == 0)
		return setup_open(setup, err) > 0 ? 0
		                                  : fail(err, "io_error", "the setup has vanished");
	tree_remove(AT_FDCWD, layer.path);
	return -1;
}

int
setup_obtain(const struct sbx_spec *spec, struct setup *setup, struct error *err)
{
	struct wanted wanted = { spec, setup };

	if (setup_files_read(&wanted.files, &spec->setup_files, err) < 0)
		return -1;
	setup_key(spec, &wanted.files, setup->key);
	return cache_obtain(
	    CACHE_SETUPS, setup->key, &(struct cache_maker){ open_wanted, build, &wanted }, err);
}
