/* --setup and --from.  A sandbox's network is fixed at its start, so both go by way of a snapshot.
 */
#include <errno.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "os.h"
#include "remote/remote.h"
#include "remote/store.h"
#include "text.h"

#define SAVING_MS (20 * patience_ms())

/* Gives {id, state, reason}, where the state is one of a machine's. */
static int
look(const char *id, jv *snapshot, struct error *err)
{
	static const char *const states[] = { "ready", " ready active ", "failed",
		" failed error build_failed ", NULL };
	JSON_AUTO jv got = jv_null();

	if (!sbx_is_name(id))
		return fail(err, "provider_error",
		    "%s gave a snapshot the id '%.100s', which we cannot use", provider->name, id);
	if (api(err, "GET", xformat("%s/%s", provider->snapshots, id), .reply = &got) < 0 &&
	    api_last.status != 404)
		return -1;

	AUTO_FREE char *reason = xformat("%s%s%s", json_string(got, "error"),
	    json_string(got, "errorReason"), json_string(got, "failureReason"));

	json_replace(snapshot,
	    json_object("id", jv_copy(json_at(got, "id")), "reason", json_text(reason), "state",
	        api_last.status == 404
	            ? json_text("gone")
	            : machine_state(
	                  json_string(got, json_has(got, "state") ? "state" : "status"), states)));
	return 0;
}

/* Daytona's go by name, but are deleted by id. */
int
snapshot_delete(const char *id, struct error *err)
{
	JSON_AUTO jv snapshot = jv_null();

	if (look(id, &snapshot, err) < 0)
		return -1;
	if (machine_is(snapshot, "gone"))
		return 0;
	id = sbx_is_name(json_string(snapshot, "id")) ? json_string(snapshot, "id") : id;
	return api(err, "DELETE", xformat("%s/%s", provider->snapshots, id)) < 0 &&
	        api_last.status != 404
	    ? -1
	    : 0;
}

void
snapshot_discard(const char *id)
{
	int tool = fd_take(&api_tool);
	struct error err;

	if (snapshot_delete(id, &err) < 0)
		say("warning: the snapshot '%s' is left at %s: %s", id, provider->name,
		    err.message);
	api_tool = tool;
}

/* Daytona shows a snapshot only once its source has left the state of making it. */
static int
await_snapshot(jv *machine, const char *id, struct error *err)
{
	JSON_AUTO jv snapshot = jv_null();
	long long deadline = now_ms() + SAVING_MS;

	json_set(machine, "state", json_text("starting"));
	if (machine_await(machine, SAVING_MS, err) < 0)
		return -1;
	for (int looks = 0; look(id, &snapshot, err) == 0; looks++) {
		if (machine_is(snapshot, "ready"))
			return 0;
		if (!machine_is(snapshot, "starting") || now_ms() > deadline)
			return fail(err, "provider_error",
			    "%s did not finish the snapshot '%s': %s", provider->name, id,
			    json_string(snapshot, "reason"));
		if (api_back_off(MIN(looks, 4), err) < 0)
			break;
	}
	return -1;
}

static int
take(jv *machine, jv *id, struct error *err)
{
	char tag[TOKEN_SIZE];

	random_token(tag);

	AUTO_FREE char *name = xformat("sbx-%s", tag);

	/* If the answer is lost, a snapshot that goes by its name can still be awaited. */
	if (provider->snapshot(*machine, name, id, err) < 0 &&
	    !(api_last.unsure && json_has(*id, ""))) {
		if (api_last.unsure)
			say("warning: a snapshot of '%s', perhaps named '%s', may be left at %s",
			    json_string(*machine, "id"), name, provider->name);
		return machine_blame(*machine, err);
	}
	if (await_snapshot(machine, json_string(*id, ""), err) == 0)
		return 0;
	snapshot_discard(json_string(*id, ""));
	return -1;
}

/* Goes on when the tool gives up, since one that is being made may not be found to be deleted. */
int
snapshot_take(jv *machine, jv *id, struct error *err)
{
	int tool = fd_take(&api_tool), status = take(machine, id, err);

	api_tool = tool;
	if (status < 0 || api_sleep(0, err) == 0)
		return status;
	snapshot_discard(json_string(*id, ""));
	return -1;
}

static int
build(const struct sbx_spec *given, jv *id, struct error *err)
{
	bool open = !given->allow.count || given->setup_open_net;
	const struct sbx_spec spec = { given->setup_timeout_ms + SAVING_MS, given->memory,
		given->disk, .env = given->env, .labels = given->labels,
		.allow = open ? (struct words){ 0 } : given->allow, .net = open ? "open" : NULL,
		.image = given->image, .size = given->size };
	JSON_AUTO jv machine = jv_null();
	struct sbx box = { 0 };

	say("running the set-up, once: %.200s", given->setup);
	if (remote_start(NULL, &spec, NULL, &machine, err) < 0)
		return !error_is(err, "quota_exceeded")
		    ? -1
		    : fail(err, "quota_exceeded",
		          "%s; a set-up asks for %lld minutes, most of them its --setup-timeout",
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
			say("waiting for another process to finish the same set-up");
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

	if (json_has(entry, "snapshot") && look(json_string(entry, "snapshot"), &snapshot, err) < 0)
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
		    "the set-up %s was made with another key or address; set those, or delete "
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
	    json_text(api_account()), "snapshot", jv_copy(*id), "command", json_text(spec->setup),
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
