/* Daytona's v0 API.  Commands and files go to a second address, which each sandbox names. */
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"

#define IMAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:@"

static long long
minutes(long long ms)
{
	return (ms + 59999) / 60000;
}

static jv
with_commas(jv list)
{
	BUF_AUTO struct buf text = { 0 };

	JSON_EACH (each, list)
		buf_format(&text, "%s%s", each.index ? "," : "", json_string(each.value, ""));
	return json_text(text.data);
}

static int
order(const struct create_request *order, jv *body, struct error *err)
{
	const struct sbx_spec *spec = order->spec;
	AUTO_FREE char *name = xformat("sbx-%s", order->tag),
	               *dockerfile = xformat("FROM %s\n", spec->image ? spec->image : "");
	AUTO_FREE char *stock = spec->size ? xformat("daytona-%s", spec->size) : NULL;

	if (spec->image ? spec->size != NULL
	                : spec->memory || spec->disk || (spec->from && spec->size))
		return fail(err, "unsupported",
		    "daytona takes --size small, medium or large, or else --image with "
		    "--memory and --disk; a --from has those of its source");
	if (spec->image && (!*spec->image || spec->image[strspn(spec->image, IMAGE_CHARACTERS)]))
		return fail(err, "usage", "--image needs a name such as python:3.13, not '%.200s'",
		    spec->image);
	/* Left alone, it would stop after 15 quiet minutes, whatever was running. */
	*body = json_object("name", json_text(order->name ? order->name : name), "ttlMinutes",
	    json_count(minutes(spec->ttl_ms)), "autoStopInterval", json_count(0), "labels",
	    jv_copy(order->labels), "env", jv_copy(order->env), "target",
	    json_text(env_value("DAYTONA_TARGET")), "snapshot",
	    json_text(order->snapshot ? order->snapshot : stock), "networkBlockAll",
	    order->open || spec->allow.count ? jv_null() : jv_true(), "domainAllowList",
	    with_commas(order->domains), "networkAllowList", with_commas(order->addresses));
	if (spec->image && !order->snapshot) {
		json_set(
		    body, "buildInfo", json_object("dockerfileContent", json_text(dockerfile)));
		json_set(body, "memory",
		    spec->memory ? json_count(whole_gigabytes(spec->memory)) : jv_null());
		json_set(
		    body, "disk", spec->disk ? json_count(whole_gigabytes(spec->disk)) : jv_null());
	}
	return 0;
}

static jv
describe(jv sandbox)
{
	static const char *const states[] = { "ready", " started ", "failed",
		" error build_failed ", "gone", " destroying destroyed ", "stopped",
		" stopping stopped pausing paused archiving archived ", NULL };
	bool listed =
	    *json_string(sandbox, "domainAllowList") || *json_string(sandbox, "networkAllowList");
	jv blocked = json_at(sandbox, "networkBlockAll");

	return json_object("id", jv_copy(json_at(sandbox, "id")), "name",
	    jv_copy(json_at(sandbox, "name")), "state",
	    machine_state(
	        json_string(sandbox,
	            strcmp(json_string(sandbox, "desiredState"), "destroyed") ? "state"
	                                                                      : "desiredState"),
	        states),
	    "reason", jv_copy(json_at(sandbox, "errorReason")), "labels",
	    jv_copy(json_at(sandbox, "labels")), "expires",
	    jv_number(machine_time(json_at(sandbox, "autoDestroyAt"))), "net",
	    json_text(json_equal(blocked, jv_true()) ? "none"
	            : listed                         ? "allow"
	            : json_has(blocked, "")          ? "open"
	                                             : NULL),
	    "toolbox", jv_copy(json_at(sandbox, "toolboxProxyUrl")));
}

static int
list(jv *cursor, jv *page, struct error *err)
{
	return api_page("/sandbox?limit=200", "cursor", "items", "nextCursor", cursor, page, err);
}

static int
extend(jv machine, long long ttl_ms, struct error *err)
{
	return api(err, "POST",
	    xformat("/sandbox/%s/ttl/%lld", json_string(machine, "id"), minutes(ttl_ms)));
}

static int
snapshot(jv machine, const char *name, jv *id, struct error *err)
{
	*id = json_text(name);
	return api(err, "POST", xformat("/sandbox/%s/snapshot", json_string(machine, "id")),
	    json_object("name", json_text(name)), .once = true);
}

/* Puts the toolbox's address before the call's path, and makes the call. */
static int
toolbox(jv machine, struct call call, struct error *err)
{
	AUTO_FREE char *path = call.path;
	JSON_AUTO jv body = call.body,
	             named = json_object("url", jv_copy(json_at(machine, "toolbox")));
	const char *id = json_string(machine, "id");

	if (!*json_string(named, "url") &&
	    api(err, "GET", xformat("/sandbox/%s/toolbox-proxy-url", id), .reply = &named) < 0)
		return -1;

	const char *url = json_string(named, "url");

	if (!api_may_trust(url)) {
		AUTO_FREE char *shown = api_quote(url);

		return fail(err, "provider_error",
		    "daytona names '%.200s' for commands, which is no place for a key", shown);
	}
	call.path = xformat("%s%s%s%s", url, url[strlen(url) - 1] == '/' ? "" : "/", id, path);
	call.body = json_take(&body);
	return api_call(&call, err);
}

/* The command is the input of a shell of Daytona's choice. */
static int
run(jv machine, const struct strvec *argv, long long wait_ms, jv *output, struct error *err)
{
	BUF_AUTO struct buf line = { 0 };
	JSON_AUTO jv reply = jv_null();

	buf_add_string(&line, "exec");
	for (size_t i = 0; i < argv->count; i++)
		text_add_shell_word(&line, argv->at[i]);
	buf_add_string(&line, " </dev/null");

	int status = toolbox(machine,
	    (struct call){ "POST", xformat("/process/execute"),
	        json_object("command", json_text(line.data), "timeout",
	            json_count((wait_ms + io_timeout_ms()) / 1000 + 1)),
	        .once = true, .extra_ms = wait_ms, .reply = &reply },
	    err);

	*output = jv_copy(json_at(reply, "result"));
	return status;
}

static int
write_piece(jv machine, const char *path, const struct buf *bytes, struct error *err)
{
	const struct http_part parts[] = { { "files[0].path", path, strlen(path) },
		{ "files[0].file", buf_string(bytes), bytes->len, "piece" }, { 0 } };

	return toolbox(machine,
	    (struct call){
	        "POST", xformat("/files/bulk-upload"), .parts = parts, .extra_ms = TRANSFER_MS },
	    err);
}

static int
read_piece(jv machine, const char *path, struct buf *bytes, struct error *err)
{
	return toolbox(machine,
	    (struct call){ "GET", http_with_query("/files/download", "path", path),
	        .extra_ms = TRANSFER_MS, .bytes = bytes },
	    err);
}

const struct provider daytona = {
	.name = "daytona",
	.base = "https://app.daytona.io/api",
	.base_variables = { "DAYTONA_API_URL", "DAYTONA_V0_API_URL", "DAYTONA_SERVER_URL" },
	.key_variables = { "DAYTONA_API_KEY" },
	.key_header = "Authorization: Bearer ",
	.sandboxes = "/sandbox",
	.snapshots = "/snapshots",
	.unique_names = true,
	.order = order,
	.describe = describe,
	.list = list,
	.extend = extend,
	.snapshot = snapshot,
	.run = run,
	.write = write_piece,
	.read = read_piece,
};
