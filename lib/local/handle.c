/* Makes the record's "sandbox" from a keeper's answer. */
#include <string.h>

#include "local/local.h"

/* Says how each guard is enforced. */
static jv
describe_guards(const char *net, int64_t found)
{
	bool shared = strcmp(net, "open") == 0;

	return json_object("namespaces",
	    json_text(
	        shared ? "user mount pid ipc uts cgroup" : "user mount pid net ipc uts cgroup"),
	    "uid", json_text(found & GUARD_OWN_UID ? "reserved" : "caller"), "capabilities",
	    json_text("none"), "syscalls", json_text("seccomp"), "landlock",
	    json_text(found & GUARD_LANDLOCK_SCOPES ? "files sockets signals"
	            : found & GUARD_LANDLOCK        ? "files"
	                                            : "unavailable"),
	    "net", json_text(net), "memory", json_text(found & GUARD_CGROUP ? "cgroup" : "rlimit"),
	    "procs", json_text("rlimit"), "disk", json_text("tmpfs"), "lifetime",
	    json_text("keeper"));
}

static jv
describe_features(const struct buf *body)
{
	static const char *const base[] = { BASE_FEATURES };
	const struct buf fields = wire_fields(body);
	STRVEC_AUTO struct strvec features = fields_all(&fields, "feature");
	bool reported = features.count;

	for (size_t i = 0; !reported && i < COUNT(base); i++)
		strvec_add(&features, base[i]);
	return json_strings(&features);
}

int
await_handle(int socket, const struct sbx *box, jv *handle, struct error *err)
{
	AUTO_FREE char *id = xformat("local:%s", box->name);
	BUF_AUTO struct buf body = { 0 };
	JSON_AUTO jv note = jv_null();
	struct wire_header state = { 0 };

	if (request_await(socket, box, WIRE_STATE, &state, &body, err) < 0 ||
	    json_parse(body.data, strlen(buf_string(&body)), &note, err) < 0)
		return -1;
	if (!handle)
		return 0;
	json_replace(handle,
	    json_object("id", json_text(id), "workdir", json_text(SBX_WORKDIR), "expires_at",
	        json_time(state.value / 1000)));
	json_merge(handle, note);
	json_set(handle, "guards", describe_guards(json_string(note, "guards.net"), state.detail));
	json_set(handle, "features", describe_features(&body));
	return 0;
}
