/* A provider's snapshots, for --setup and --from. */
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"

int
snapshot_look(const char *id, jv *snapshot, struct error *err)
{
	static const char *const states[] = { "ready", " ready active ", "failed",
		" failed error build_failed paused suspended ", NULL };
	JSON_AUTO jv got = jv_null();

	if (!sbx_is_name(id)) {
		AUTO_FREE char *shown = api_quote(id);

		return fail(err, "provider_error",
		    "%s gave a snapshot the id '%.100s', which we cannot use", provider->name,
		    shown);
	}
	if (api(err, "GET", xformat("%s/%s", provider->snapshots, id), .reply = &got) < 0 &&
	    api_last.status != 404)
		return -1;

	const char *state = json_string(got, json_has(got, "state") ? "state" : "status");
	AUTO_FREE char *reason = xformat("%s%s%s", json_string(got, "error"),
	    json_string(got, "errorReason"), json_string(got, "failureReason"));
	AUTO_FREE char *shown = api_quote(*reason ? reason : state);
	bool cold = json_has(got, "readyCount") &&
	    json_number(got, "readyCount") < MAX(1, json_number(got, "poolSize"));

	json_replace(snapshot,
	    json_object("id", jv_copy(json_at(got, "id")), "reason", json_text(shown), "cold",
	        cold ? jv_true() : jv_null(), "state",
	        api_last.status == 404 ? json_text("gone") : machine_state(state, states)));
	return 0;
}

/* Daytona's go by name, but are deleted by id. */
int
snapshot_delete(const char *id, struct error *err)
{
	JSON_AUTO jv snapshot = jv_null();

	if (snapshot_look(id, &snapshot, err) < 0)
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
	int tool = fd_take(&cancel_fd);
	struct error err;

	if (snapshot_delete(id, &err) < 0)
		say("warning: the snapshot '%s' is left at %s: %s", id, provider->name,
		    err.message);
	cancel_fd = tool;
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
	for (int looks = 0; snapshot_look(id, &snapshot, err) == 0; looks++) {
		bool ready = machine_is(snapshot, "ready");

		if (ready && !json_has(snapshot, "cold"))
			return 0;
		if (!(ready || machine_is(snapshot, "starting")) || now_ms() > deadline)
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
		return check_gone(*machine, err);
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
	int tool = fd_take(&cancel_fd), status = take(machine, id, err);

	cancel_fd = tool;
	if (status < 0 || api_sleep(0, err) == 0)
		return status;
	snapshot_discard(json_string(*id, ""));
	return -1;
}
