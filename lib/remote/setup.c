/* --setup: run once in a sandbox of its own, since a network is fixed at the start, and saved. */
#include <errno.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"
#include "remote/store.h"
#include "sandbox/setup.h"

static int
build(const struct sbx_spec *given, jv *id, struct error *err)
{
	bool open = !given->allow.count || given->setup_open_net;
	const struct sbx_spec spec = { given->setup_timeout_ms + SAVING_MS, given->memory,
		given->disk, .env = given->env, .labels = given->labels,
		.allow = open ? (struct strvec){ 0 } : given->allow, .net = open ? "open" : NULL,
		.image = given->image, .size = given->size };
	JSON_AUTO jv machine = jv_null();
	struct sbx box = { 0 };

	sbx_announce_setup(given);
	if (remote_start(NULL, &spec, NULL, &machine, err) < 0)
		return !error_is(err, "quota_exceeded")
		    ? -1
		    : fail(err, "quota_exceeded",
		          "%s; a setup asks for %lld minutes, most of them its --setup-timeout",
		          err->message, spec.ttl_ms / 60000);
	snprintf(box.name, sizeof box.name, "%s", json_string(machine, "id"));

	JSON_AUTO jv made = jv_copy(machine);
	int status = sbx_run_setup(&box, given, remote_exec, err) < 0
	    ? -1
	    : snapshot_take(&machine, id, err);

	remote_discard(made);
	return status;
}

static jv
key_of(const struct sbx_spec *spec)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	BUF_AUTO struct buf recipe = { 0 };

	fields_add(&recipe, "account", api_account());
	fields_add(&recipe, "setup", spec->setup);
	fields_add(&recipe, "image", spec->image);
	fields_add(&recipe, "size", spec->size);
	fields_add_number(&recipe, "memory", spec->memory);
	fields_add_number(&recipe, "disk", spec->disk);
	for (size_t i = 0; i < spec->env.count; i++)
		fields_add(&recipe, "env", spec->env.at[i]);
	return json_bytes(SHA256Data((const uint8_t *)recipe.data, recipe.len, digest), 32);
}

/* The holder has deadlines, and the lock goes with its process. */
static int
lock_key(const char *key, struct error *err)
{
	int lock;

	for (int tries = 0; (lock = store_try_lock(key, err)) < 0 && errno == EAGAIN; tries++) {
		if (tries == 40)
			say("waiting for another process to finish the same setup");
		if (api_sleep(50, err) < 0)
			break;
	}
	return lock;
}

/* Sets *id if the cache names a snapshot that the provider still has. */
static int
find_cached(const char *key, jv *id, struct error *err)
{
	JSON_AUTO jv entry = store_read(key), snapshot = jv_null();

	if (json_has(entry, "snapshot") &&
	    snapshot_look(json_string(entry, "snapshot"), &snapshot, err) < 0)
		return -1;
	if (machine_is(snapshot, "ready")) {
		json_replace(id, jv_copy(json_at(entry, "snapshot")));
		store_touch(key);
	}
	return 0;
}

static int
prune(const char *key, struct error *err)
{
	JSON_AUTO jv entry = store_read(key);

	/* Another account would call it missing, and we would forget one that is still billed. */
	if (json_has(entry, "account") && strcmp(json_string(entry, "account"), api_account()) != 0)
		return fail(err, "auth_failed",
		    "the setup %s was made with another key or address; set those, or delete "
		    "the snapshot '%s' at %s, and then that file of SBX_CACHE_DIR/snapshot-v1",
		    key, json_string(entry, "snapshot"), provider->name);
	if (json_has(entry, "snapshot") && snapshot_delete(json_string(entry, "snapshot"), err) < 0)
		return -1;
	store_remove(key);
	return 0;
}

int
snapshot_prune(const char *key, struct error *err)
{
	FD_AUTO int lock = lock_key(key, err);

	return lock < 0 ? -1 : prune(key, err);
}

static int
build_and_store(const struct sbx_spec *spec, const char *key, jv *id, struct error *err)
{
	if (prune(key, err) < 0 || build(spec, id, err) < 0)
		return -1;

	JSON_AUTO jv entry = json_object("backend", json_text(provider->name), "account",
	    json_text(api_account()), "snapshot", jv_copy(*id), "command", sbx_setup_line(spec),
	    "image", json_text(spec->image), "created_at", json_time(time(NULL)));

	if (store_write(key, entry, err) == 0)
		return 0;
	snapshot_discard(json_string(*id, ""));
	return -1;
}

int
snapshot_of_setup(const struct sbx_spec *spec, jv *id, jv *key, struct error *err)
{
	/* In a batch, every record would meet the same failure again. */
	static struct error failure;
	FD_AUTO int lock = -1;

	json_replace(key, key_of(spec));

	const char *name = json_string(*key, "");

	if (find_cached(name, id, err) < 0 ||
	    (!json_has(*id, "") &&
	        ((lock = lock_key(name, err)) < 0 || find_cached(name, id, err) < 0)))
		return -1;
	if (json_has(*id, "") ||
	    (!error_is(&failure, "setup_failed") && build_and_store(spec, name, id, &failure) == 0))
		return 0;
	*err = failure;
	return -1;
}
