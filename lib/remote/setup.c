/*
 * Runs a --setup once, and keeps the result as a snapshot.  The setup gets a sandbox of its own,
 * because it needs a network, and a sandbox's network cannot change after the start.
 */
#include <errno.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"
#include "remote/store.h"
#include "repo/setup-files.h"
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

/* Returns a stream of the files, for remote_put(). */
static int
pack(struct setup_files *files, struct error *err)
{
	FD_AUTO int stream = memfd_create("setup-files", MFD_CLOEXEC);
	struct tree_encoder encoder = tree_encoder(stream, true);

	if (stream >= 0 && files->source.feed(&files->source, &encoder.sink, err) < 0)
		return -1;
	if (stream < 0 || tree_encode_end(stream, NULL) < 0 || lseek(stream, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot pack the setup's files");
	return fd_take(&stream);
}

static int
build(struct cloud *cloud, const struct sbx_spec *given, struct setup_files *files, jv *id,
    struct error *err)
{
	bool open = sbx_setup_has_open_net(given);
	const struct sbx_spec spec = { given->setup_timeout_ms + SAVING_MS, given->memory,
		given->disk, .env = given->env, .labels = given->labels,
		.allow = open ? (struct strvec){ 0 } : given->allow, .net = open ? "open" : NULL,
		.image = given->image, .size = given->size };
	JSON_AUTO jv machine = jv_null();
	struct setup_box setup = { .cloud = cloud };
	FD_AUTO int stream = -1;

	if (*files->digest && (stream = pack(files, err)) < 0)
		return -1;
	sbx_announce_setup(given);
	if (remote_start(cloud, NULL, &spec, NULL, &machine, err) < 0)
		return !error_is(err, "quota_exceeded")
		    ? -1
		    : fail(err, "quota_exceeded",
		          "%s; a setup asks for %lld minutes, most of them its --setup-timeout",
		          err->message, spec.ttl_ms / 60000);
	snprintf(setup.box.name, sizeof setup.box.name, "%s", json_string(machine, "id"));

	JSON_AUTO jv made = jv_copy(machine);
	int status = (stream >= 0 && remote_put(cloud, machine, ".", stream, err) < 0) ||
	        sbx_run_setup(&setup.box, given, run_command, err) < 0
	    ? -1
	    : snapshot_take(cloud, &machine, id, err);

	remote_discard(cloud, made);
	return status;
}

static jv
key_of(struct cloud *cloud, const struct sbx_spec *spec, const struct setup_files *files,
    bool with_sources, const char *scope)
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
	fields_add(&recipe, "files", *files->digest ? files->digest : NULL);
	if (with_sources)
		sbx_add_setup_hosts(&recipe, spec);
	fields_add(&recipe, "scope", scope);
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

static bool
works_in(jv snapshot, const char *scope)
{
	JSON_EACH (each, json_at(snapshot, "scopes"))
		if (scope && strcmp(json_string(each.value, ""), scope) == 0)
			return true;
	return !scope || !json_length(json_at(snapshot, "scopes"));
}

/* Sets *id if the cache names a snapshot that still exists, and works in the scope, if any. */
static int
find_cached(
    struct cloud *cloud, int store, const char *key, const char *scope, jv *id, struct error *err)
{
	JSON_AUTO jv entry = store_read(store, key), snapshot = jv_null();

	if (json_has(entry, "snapshot") &&
	    snapshot_get(cloud, json_string(entry, "snapshot"), &snapshot, err) < 0)
		return -1;
	if (machine_is(snapshot, "ready") && works_in(snapshot, scope)) {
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
build_and_store(struct cloud *cloud, int store, const struct sbx_spec *spec,
    struct setup_files *files, const char *key, jv *id, struct error *err)
{
	if (prune(cloud, store, key, err) < 0 || build(cloud, spec, files, id, err) < 0)
		return -1;

	AUTO_FREE char *account = api_account(cloud);
	JSON_AUTO jv entry = json_object("version", json_count(SETUP_VERSION), "backend",
	    json_text(cloud->name), "account", json_text(account), "snapshot", jv_copy(*id),
	    "command", sbx_setup_line(spec), "image", json_text(spec->image), "created_at",
	    json_time(time(NULL)));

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
	const char *variable = cloud->provider->scope_variable,
	           *scope = variable ? env_value(variable) : NULL;
	struct setup_files files;

	if (store < 0 || setup_files_read(&files, &spec->setup_files, err) < 0)
		return -1;
	/* An entry without a version has a key that leaves out the hosts and the scope. */
	json_replace(key, key_of(cloud, spec, &files, false, NULL));

	JSON_AUTO jv old = store_read(store, json_string(*key, ""));

	if (!json_has(old, "version") &&
	    find_cached(cloud, store, json_string(*key, ""), scope, id, err) < 0)
		return -1;
	if (json_has(*id, ""))
		return 0;
	json_replace(key, key_of(cloud, spec, &files, true, scope));

	const char *name = json_string(*key, "");

	if (find_cached(cloud, store, name, NULL, id, err) < 0 ||
	    (!json_has(*id, "") &&
	        ((lock = lock_key(cloud, store, name, err)) < 0 ||
	            find_cached(cloud, store, name, NULL, id, err) < 0)))
		return -1;
	if (json_has(*id, "") ||
	    ((!error_is(failure, "setup_failed") || strcmp(cloud->failed_setup, name) != 0) &&
	        build_and_store(cloud, store, spec, &files, name, id, failure) == 0))
		return 0;
	snprintf(cloud->failed_setup, sizeof cloud->failed_setup, "%s", name);
	*err = *failure;
	return -1;
}
