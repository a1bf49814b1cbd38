/*
 * Runs a --setup once, and keeps the result as a snapshot.  The setup gets a sandbox of its own,
 * because it needs a network, and a sandbox's network cannot change after the start.
 */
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

/* Carries the connection through sbx_run_setup(), which passes on only the box. */
struct setup_box {
	struct sbx box;
	struct cloud *cloud;
};

static int
run_command(struct sbx *box, const struct sbx_command *command, struct sbx_outcome *outcome,
    struct error *err)
{
	return remote_exec(((struct setup_box *)box)->cloud, box->name, command, outcome, err);
}

static int
build(struct cloud *cloud, const struct sbx_spec *given, jv *id, struct error *err)
{
	bool open = !given->allow.count || given->setup_open_net;
	const struct sbx_spec spec = { given->setup_timeout_ms + SAVING_MS, given->memory,
		given->disk, .env = given->env, .labels = given->labels,
		.allow = open ? (struct strvec){ 0 } : given->allow, .net = open ? "open" : NULL,
		.image = given->image, .size = given->size };
	JSON_AUTO jv machine = jv_null();
	struct setup_box setup = { .cloud = cloud };

	sbx_announce_setup(given);
	if (remote_start(cloud, NULL, &spec, NULL, &machine, err) < 0)
		return !error_is(err, "quota_exceeded")
		    ? -1
		    : fail(err, "quota_exceeded",
		          "%s; a setup asks for %lld minutes, most of them its --setup-timeout",
		          err->message, spec.ttl_ms / 60000);
	snprintf(setup.box.name, sizeof setup.box.name, "%s", json_string(machine, "id"));

	JSON_AUTO jv made = jv_copy(machine);
	int status = sbx_run_setup(&setup.box, given, run_command, err) < 0
	    ? -1
	    : snapshot_take(cloud, &machine, id, err);

	remote_discard(cloud, made);
	return status;
}

static jv
key_of(struct cloud *cloud, const struct sbx_spec *spec)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	AUTO_FREE char *account = api_account(cloud);
	BUF_AUTO struct buf recipe = { 0 };

	fields_add(&recipe, "account", account);
	fields_add(&recipe, "setup", spec->setup);
	fields_add(&recipe, "image", spec->image);
	fields_add(&recipe, "size", spec->size);
	fields_add_number(&recipe, "memory", spec->memory);
	fields_add_number(&recipe, "disk", spec->disk);
	for (size_t i = 0; i < spec->env.count; i++)
		fields_add(&recipe, "env", spec->env.at[i]);
	return json_bytes(SHA256Data((const uint8_t *)recipe.data, recipe.len, digest), 32);
}

/* This wait needs no timeout: the holder has its own, and its lock ends with its process. */
static int
lock_key(struct cloud *cloud, int store, const char *key, struct error *err)
{
	int lock;

	for (int tries = 0; (lock = store_try_lock(store, key, err)) < 0 && errno == EAGAIN;
	     tries++) {
		if (tries == 40)
			say("waiting for another process to finish the same setup");
		if (api_sleep(cloud, 50, err) < 0)
			break;
	}
	return lock;
}

/* Sets *id if the cache names a snapshot that the provider still has. */
static int
find_cached(struct cloud *cloud, int store, const char *key, jv *id, struct error *err)
{
	JSON_AUTO jv entry = store_read(store, key), snapshot = jv_null();

	if (json_has(entry, "snapshot") &&
	    snapshot_get(cloud, json_string(entry, "snapshot"), &snapshot, err) < 0)
		return -1;
	if (machine_is(snapshot, "ready")) {
		json_replace(id, jv_copy(json_at(entry, "snapshot")));
		store_touch(store, key);
	}
	return 0;
}

static int
prune(struct cloud *cloud, int store, const char *key, struct error *err)
{
	AUTO_FREE char *account = api_account(cloud);
	JSON_AUTO jv entry = store_read(store, key);

	/* Another account would not find the snapshot, and we would forget one that is billed. */
	if (json_has(entry, "account") && strcmp(json_string(entry, "account"), account) != 0)
		return fail(err, "auth_failed",
		    "the setup %s was made with another key or address; set those, or delete "
		    "the snapshot '%s' at %s, and then that file of SBX_CACHE_DIR/snapshot-v1",
		    key, json_string(entry, "snapshot"), cloud->name);
	if (json_has(entry, "snapshot") &&
	    snapshot_delete(cloud, json_string(entry, "snapshot"), err) < 0)
		return -1;
	store_remove(store, key);
	return 0;
}

int
snapshot_prune(struct cloud *cloud, const char *key, struct error *err)
{
	FD_AUTO int store = store_open(err);
	FD_AUTO int lock = store < 0 ? -1 : lock_key(cloud, store, key, err);

	return lock < 0 ? -1 : prune(cloud, store, key, err);
}

static int
build_and_store(struct cloud *cloud, int store, const struct sbx_spec *spec, const char *key,
    jv *id, struct error *err)
{
	if (prune(cloud, store, key, err) < 0 || build(cloud, spec, id, err) < 0)
		return -1;

	AUTO_FREE char *account = api_account(cloud);
	JSON_AUTO jv entry = json_object("backend", json_text(cloud->name), "account",
	    json_text(account), "snapshot", jv_copy(*id), "command", sbx_setup_line(spec), "image",
	    json_text(spec->image), "created_at", json_time(time(NULL)));

	if (store_write(store, key, entry, err) == 0)
		return 0;
	snapshot_discard(cloud, json_string(*id, ""));
	return -1;
}

int
snapshot_of_setup(
    struct cloud *cloud, const struct sbx_spec *spec, jv *id, jv *key, struct error *err)
{
	struct error *failure = &cloud->setup_failure;
	FD_AUTO int store = store_open(err), lock = -1;

	if (store < 0)
		return -1;
	json_replace(key, key_of(cloud, spec));

	const char *name = json_string(*key, "");

	if (find_cached(cloud, store, name, id, err) < 0 ||
	    (!json_has(*id, "") &&
	        ((lock = lock_key(cloud, store, name, err)) < 0 ||
	            find_cached(cloud, store, name, id, err) < 0)))
		return -1;
	if (json_has(*id, "") ||
	    (!error_is(failure, "setup_failed") &&
	        build_and_store(cloud, store, spec, name, id, failure) == 0))
		return 0;
	*err = *failure;
	return -1;
}
