/* Takes and deletes snapshots, for --setup and --from. */
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"

int
snapshot_get(struct cloud *cloud, const char *id, jv *snapshot, struct error *err)
{
	JSON_AUTO jv got = jv_null();

	if (!sbx_is_name(id)) {
		AUTO_FREE char *shown = api_quote(cloud, id);

		return fail(err, "provider_error",
		    "%s gave a snapshot the id '%.100s', which we cannot use", cloud->name, shown);
	}
	if (api(cloud, err, "GET", xformat("%s/%s", cloud->provider->snapshots, id),
	        .reply = &got) < 0 &&
	    cloud->last.status != 404)
		return -1;

	json_replace(snapshot,
	    cloud->last.status == 404 ? json_object("state", json_text("gone"))
	                              : cloud->provider->describe_snapshot(got));

	AUTO_FREE char *reason = api_quote(cloud, json_string(*snapshot, "reason"));

	json_set(snapshot, "reason", json_text(reason));
	return 0;
}

/* A service may find a snapshot by name but delete it only by id, so the id is looked up. */
int
snapshot_delete(struct cloud *cloud, const char *id, struct error *err)
{
	JSON_AUTO jv snapshot = jv_null();

	if (snapshot_get(cloud, id, &snapshot, err) < 0)
		return -1;
	if (machine_is(snapshot, "gone"))
		return 0;
	id = sbx_is_name(json_string(snapshot, "id")) ? json_string(snapshot, "id") : id;
	return api(cloud, err, "DELETE", xformat("%s/%s", cloud->provider->snapshots, id)) < 0 &&
	        cloud->last.status != 404
	    ? -1
	    : 0;
}

void
snapshot_discard(struct cloud *cloud, const char *id)
{
	int cancel_fd = fd_take(&cloud->cancel_fd);
	struct error err;

	if (snapshot_delete(cloud, id, &err) < 0)
		say("warning: the snapshot '%s' is left at %s: %s", id, cloud->name, err.message);
	cloud->cancel_fd = cancel_fd;
}

/* Waits for the source first, since a service may hide a snapshot until its source is ready. */
static int
await_snapshot(struct cloud *cloud, jv *machine, const char *id, struct error *err)
{
	JSON_AUTO jv snapshot = jv_null();
	long long deadline = now_ms() + SAVING_MS;

	json_set(machine, "state", json_text("starting"));
	if (machine_await(cloud, machine, SAVING_MS, err) < 0)
		return -1;
	for (int polls = 0; snapshot_get(cloud, id, &snapshot, err) == 0; polls++) {
		bool ready = machine_is(snapshot, "ready");

		if (ready && !json_has(snapshot, "cold"))
			return 0;
		if (!(ready || machine_is(snapshot, "starting")) || now_ms() > deadline)
			return fail(err, "provider_error",
			    "%s did not finish the snapshot '%s': %s", cloud->name, id,
			    json_string(snapshot, "reason"));
		if (api_back_off(cloud, MIN(polls, 4), err) < 0)
			break;
	}
	return -1;
}

static int
take(struct cloud *cloud, jv *machine, jv *id, struct error *err)
{
	char tag[TOKEN_SIZE];

	random_token(tag);

	AUTO_FREE char *name = xformat("sbx-%s", tag);

	/* If the answer is lost but the name serves as the id, we can still wait for it. */
	if (cloud->provider->snapshot(cloud, *machine, name, id, err) < 0 &&
	    !(cloud->last.unsure && json_has(*id, ""))) {
		if (cloud->last.unsure)
			say("warning: a snapshot of '%s', perhaps named '%s', may be left at %s",
			    json_string(*machine, "id"), name, cloud->name);
		return check_gone(cloud, *machine, err);
	}
	if (await_snapshot(cloud, machine, json_string(*id, ""), err) == 0)
		return 0;
	snapshot_discard(cloud, json_string(*id, ""));
	return -1;
}

/*
 * Taking a snapshot is not cancelled, because an unfinished one may be impossible to find and
 * delete.  If the tool cancelled meanwhile, the finished snapshot is deleted.
 */
int
snapshot_take(struct cloud *cloud, jv *machine, jv *id, struct error *err)
{
	int cancel_fd = fd_take(&cloud->cancel_fd), status = take(cloud, machine, id, err);

	cloud->cancel_fd = cancel_fd;
	if (status < 0 || api_sleep(cloud, 0, err) == 0)
		return status;
	snapshot_discard(cloud, json_string(*id, ""));
	return -1;
}
