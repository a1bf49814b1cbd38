/* Lightning AI.  Its API is protobuf as JSON: long numbers are strings, and zeros are left out. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"

#define SANDBOXES "/v1/core/sandboxes"
/* There are no labels, so the name is [NAME-]sbx-TAG. */
#define TAGGED_LEN (sizeof "sbx-" - 1 + TOKEN_SIZE - 1)
#define SLACK_MS 2000 /* for clocks that differ */

static jv
long_number(long long number)
{
	AUTO_FREE char *digits = xformat("%lld", number);

	return json_text(digits);
}

static int
order(const struct create_request *order, jv *body, struct error *err)
{
	const struct sbx_spec *spec = order->spec;
	AUTO_FREE char *name = xformat(
	    "%s%ssbx-%s", order->name ? order->name : "", order->name ? "-" : "", order->tag);
	const char *image = spec->image ? spec->image : "python313";

	if (spec->labels.count)
		return fail(
		    err, "unsupported", "lightning has no labels; name the sandbox with -s");
	if (spec->memory)
		return fail(err, "unsupported",
		    "lightning has no --memory; choose a --size from cpu-1 to cpu-16");
	/* A persistent one would be kept when it expires.  A snapshot's network holds unless we
	 * name one. */
	*body = json_object("name", json_text(name), "instanceType",
	    json_text(spec->size ? spec->size : "cpu-1"), "timeout", long_number(spec->ttl_ms),
	    "persistent", jv_false(), "storageGb",
	    spec->disk ? long_number(whole_gigabytes(spec->disk)) : jv_null(), "networkPolicy",
	    json_object("mode",
	        json_text(order->open                  ? "allow-all"
	                : json_has(order->domains, "") ? "custom"
	                : spec->allow.count            ? "default-deny"
	                                               : "deny-all"),
	        "allowedDomains", jv_copy(order->domains), "allowedCidrs",
	        jv_copy(order->addresses)));
	json_set(body,
	    order->snapshot            ? "snapshotId"
	        : strpbrk(image, ":/") ? "image"
	                               : "runtime",
	    json_text(order->snapshot ? order->snapshot : image));
	return 0;
}

static jv
describe(jv sandbox)
{
	static const char *const states[] = { "ready", " running ", "failed", " error ", "gone",
		" stopping stopped shutdown ", "stopped", " paused ", NULL };
	static const char *const nets[] = { "none", " deny-all ", "allow", " custom default-deny ",
		"open", " allow-all default-allow ", NULL };
	const char *name = json_string(sandbox, "name");
	double life = strtod(json_string(sandbox, "timeout"), NULL) / 1000,
	       born = machine_time(json_at(sandbox, "createdAt"));
	size_t len = strlen(name);
	bool ours = len >= TAGGED_LEN && text_starts(name + len - TAGGED_LEN, "sbx-");

	return json_object("id", jv_copy(json_at(sandbox, "id")), "name",
	    !ours                  ? json_text(name)
	        : len > TAGGED_LEN ? json_bytes(name, len - TAGGED_LEN - 1)
	                           : jv_null(),
	    "tag", json_text(ours ? name + len - (TOKEN_SIZE - 1) : NULL), "state",
	    machine_state(json_string(sandbox, "status"), states), "expires",
	    jv_number(life && born ? born + life : 0), "net",
	    json_has(sandbox, "networkPolicy.mode")
	        ? machine_state(json_string(sandbox, "networkPolicy.mode"), nets)
	        : jv_null(),
	    "allow", jv_copy(json_at(sandbox, "networkPolicy.allowedDomains")), "project",
	    jv_copy(json_at(sandbox, "projectId")));
}

static int
list(jv *cursor, jv *page, struct error *err)
{
	return api_page(
	    SANDBOXES "?limit=50", "pageToken", "sandboxes", "nextPageToken", cursor, page, err);
}

/* It can only add time.  So each try starts from the deadline as it is now, and none adds twice. */
static int
extend(jv given, long long ttl_ms, struct error *err)
{
	const char *id = json_string(given, "id");
	JSON_AUTO jv machine = jv_null();
	long long wanted = unix_ms() + ttl_ms, watch_until = 0;
	struct error failure;

	for (int failures = 1; machine_get(id, &machine, err) == 0; failures++) {
		long long deadline = (long long)(json_number(machine, "expires") * 1000),
		          more = wanted - deadline;

		if (!deadline || more < -SLACK_MS)
			return fail(err, "unsupported",
			    "lightning cannot shorten a lifetime, and this sandbox has longer left; "
			    "give a larger --ttl, or end it with sbx-delete");
		if (more < 1000 ||
		    (!watch_until &&
		        api(&failure, "POST", xformat(SANDBOXES "/%s/extend-timeout", id),
		            json_object("timeout", long_number(more)), .once = true) == 0))
			return 0;
		/* One that may still be under way is not sent again. */
		if (!watch_until && api_last.ongoing)
			watch_until = now_ms() + io_timeout_ms();
		*err = failure;
		if ((watch_until ? now_ms() > watch_until
		                 : !api_last.unsure || failures == MAX_FAILURES) ||
		    api_back_off(MIN(failures + 2, 5), err) < 0)
			break;
	}
	return -1;
}

static int
snapshot(jv machine, const char *name, jv *id, struct error *err)
{
	JSON_AUTO jv made = jv_null();
	int status = api(err, "POST", xformat(SANDBOXES "/%s/snapshot", json_string(machine, "id")),
	    json_object("projectId", jv_copy(json_at(machine, "project"))), .once = true,
	    .extra_ms = 10 * io_timeout_ms(), .reply = &made);

	(void)name;
	*id = jv_copy(json_at(made, "id"));
	return status;
}

static int
run(jv machine, const struct strvec *argv, long long wait_ms, jv *output, struct error *err)
{
	JSON_AUTO jv reply = jv_null();
	int status = api(err, "POST", xformat(SANDBOXES "/%s/commands", json_string(machine, "id")),
	    json_object("command", json_text(argv->at[0]), "args",
	        json_strings(&(struct strvec){ argv->at + 1, argv->count - 1 })),
	    .once = true, .extra_ms = wait_ms, .reply = &reply);

	*output = jv_copy(json_at(reply, "output"));
	return status;
}

static int
write_piece(jv machine, const char *path, const struct buf *text, struct error *err)
{
	return api(err, "POST", xformat(SANDBOXES "/%s/files", json_string(machine, "id")),
	    json_object("path", json_text(path), "content", json_bytes(text->data, text->len)),
	    .extra_ms = TRANSFER_MS);
}

static int
read_piece(jv machine, const char *path, struct buf *text, struct error *err)
{
	AUTO_FREE char *files = xformat(SANDBOXES "/%s/files", json_string(machine, "id"));
	JSON_AUTO jv reply = jv_null();
	int status = api(err, "GET", http_with_query(files, "path", path), .extra_ms = TRANSFER_MS,
	    .reply = &reply);

	buf_add_string(text, json_string(reply, "content"));
	return status;
}

const struct provider lightning = {
	.name = "lightning",
	.base = "https://lightning.ai",
	.base_variables = { "LIGHTNING_CLOUD_URL" },
	.key_variables = { "LIGHTNING_SANDBOX_API_KEY", "LIGHTNING_API_KEY" },
	.key_header = "Authorization: Bearer ",
	.sandboxes = SANDBOXES,
	.snapshots = SANDBOXES "/snapshots",
	.lacks_env = true,
	.text_only = true,
	.order = order,
	.describe = describe,
	.list = list,
	.extend = extend,
	.snapshot = snapshot,
	.run = run,
	.write = write_piece,
	.read = read_piece,
};
