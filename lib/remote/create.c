/* Creates a sandbox.  Whatever fails, there is exactly one afterwards, or none. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "proxy/proxy.h"
#include "remote/remote.h"

static void
request_release(struct create_request *request)
{
	json_release(&request->env);
	json_release(&request->labels);
	json_release(&request->domains);
	json_release(&request->addresses);
}

static int
add_host(struct cloud *cloud, struct create_request *request, const char *text, struct error *err)
{
	struct proxy_target rule;
	struct in_addr address;

	if (proxy_parse_rule(text, &rule, err) < 0)
		return -1;
	if (strchr(text, ':'))
		return fail(err, "unsupported",
		    "%s allows whole hosts, by name or IPv4 address; --allow '%.200s' is neither",
		    cloud->name, text);

	AUTO_FREE char *range = xformat("%s/32", text);

	if (inet_pton(AF_INET, text, &address) == 1)
		json_push(&request->addresses, json_text(range));
	else
		json_push(&request->domains, json_text(text));
	return 0;
}

static int
make_body(struct cloud *cloud, const char *name, const struct sbx_spec *spec, const char *tag,
    const char *snapshot, jv *body, struct error *err)
{
	__attribute__((cleanup(request_release))) struct create_request request = { spec, name, tag,
		snapshot, spec->net && strcmp(spec->net, "open") == 0,
		spec->env.count ? sbx_labels(&spec->env) : jv_null(), sbx_labels(&spec->labels),
		jv_null(), jv_null() };

	if (spec->procs || spec->setup_disk)
		return fail(err, "unsupported",
		    "%s has no --procs or --setup-disk; choose a --size", cloud->name);
	if (spec->mounts.count)
		return fail(err, "unsupported",
		    "%s cannot --mount a path of this machine; copy it with sbx-put", cloud->name);
	if (spec->from && spec->image)
		return fail(err, "unsupported",
		    "on %s, --from brings its image along, so --image cannot go with it",
		    cloud->name);
	if (json_has(request.labels, TAG_LABEL) || json_has(request.labels, NAME_LABEL))
		return fail(err, "usage",
		    "the labels " TAG_LABEL " and " NAME_LABEL " are ours; choose another");
	json_set(&request.labels, TAG_LABEL, json_text(tag));
	json_set(&request.labels, NAME_LABEL, json_text(name));
	for (size_t i = 0; i < spec->allow.count; i++)
		if (add_host(cloud, &request, spec->allow.at[i], err) < 0)
			return -1;
	return cloud->provider->create_body(&request, body, err);
}

static int
name_is_taken(struct cloud *cloud, const char *name, struct error *err)
{
	return fail(err, "sandbox_exists",
	    "a sandbox named '%s' is running; use it, or end it with 'sbx-delete -s %s:%s'", name,
	    cloud->name, name);
}

/*
 * Finds the sandbox with our tag, or sets *machine to null.  It asks by name where it can, because
 * a list may lag behind.
 */
static int
find_tagged(struct cloud *cloud, jv body, const char *tag, jv *machine, struct error *err)
{
	if (!cloud->provider->unique_names)
		return machine_search(cloud, "tag", tag, machine, err);

	int status = machine_get(cloud, json_string(body, "name"), machine, err);

	if (status == 0 && strcmp(json_string(*machine, "tag"), tag) == 0)
		return 0;
	json_release(machine);
	return status == 0 ? name_is_taken(cloud, json_string(body, "name"), err)
	    : error_is(err, "sandbox_not_found") ? 0
	                                         : -1;
}

/*
 * Looks for the sandbox of a create that seemed to fail, even if the tool has cancelled.  It keeps
 * looking for a while, because the server may still be working or its list may lag, and a second
 * create would then make a second sandbox.
 */
static int
recover(struct cloud *cloud, jv body, const char *tag, bool ongoing, jv *machine, struct error *err)
{
	long long deadline = now_ms() +
	    (ongoing                                ? io_timeout_ms()
	            : cloud->provider->unique_names ? 0
	                                            : io_timeout_ms() / 10);
	int cancel_fd = fd_take(&cloud->cancel_fd), status;

	for (int polls = 1;; polls++) {
		api_back_off(cloud, MIN(polls, 4), err);
		status = find_tagged(cloud, body, tag, machine, err);
		if (status < 0 || json_has(*machine, "") || now_ms() >= deadline)
			break;
	}
	cloud->cancel_fd = cancel_fd;
	return status;
}

/* A request in flight is not cancelled, because only its answer says what to delete. */
static int
send_create(struct cloud *cloud, jv body, const char *tag, jv *machine, struct error *err)
{
	JSON_AUTO jv sandbox = jv_null();
	bool pending = false; /* An earlier try may still succeed. */

	for (int failures = 1;; failures++) {
		if (api(cloud, err, "POST", xformat("%s", cloud->provider->sandboxes),
		        jv_copy(body), .once = true, .extra_ms = 3 * io_timeout_ms(),
		        .reply = &sandbox, .must_finish = true) == 0)
			return machine_describe(cloud, sandbox, machine, err);

		struct api_outcome last = cloud->last;
		struct error failure = *err;
		bool clash = cloud->provider->unique_names && last.status == 409;

		pending |= last.ongoing;

		bool again = (clash || (last.unsure && failure.retryable)) &&
		    failures < MAX_FAILURES && !is_cancelled(cloud) &&
		    (cloud->provider->unique_names || !pending);

		/* A create that is refused with 400 may have left a failed sandbox behind. */
		if ((last.unsure || pending || clash ||
		        (cloud->provider->unique_names && last.status == 400)) &&
		    recover(cloud, body, tag, pending && !again, machine, err) < 0)
			return -1;
		if (json_has(*machine, ""))
			return 0;
		*err = failure;
		if (!again && pending)
			say("warning: %s may yet make the sandbox, tagged %s; sbx-list would show it "
			    "until it expires",
			    cloud->name, tag);
		if (!again)
			return -1;
	}
}

void
remote_discard(struct cloud *cloud, jv machine)
{
	int cancel_fd = fd_take(&cloud->cancel_fd);
	struct error err;

	if (machine_delete(cloud, machine, &err) < 0)
		say("warning: cannot delete '%s:%s', which will run until it expires: %s",
		    cloud->name, json_string(machine, "id"), err.message);
	cloud->cancel_fd = cancel_fd;
}

static int
make_ready(
    struct cloud *cloud, const struct sbx_spec *spec, bool restored, jv *machine, struct error *err)
{
	const char *net = spec->allow.count ? "allow" : spec->net ? spec->net : "none";

	/* An older server ignores the network settings that it does not know. */
	if (json_has(*machine, "net") && strcmp(json_string(*machine, "net"), net) != 0)
		return fail(err, "unsupported",
		    "this server of %s did not set the network as asked, so its sandbox was deleted; "
		    "only --net %s would work",
		    cloud->name, json_string(*machine, "net"));
	if (machine_await(cloud, machine, (spec->image ? 40 : 10) * io_timeout_ms(), err) < 0)
		return -1;
	if (!json_number(*machine, "expires"))
		say("warning: %s did not confirm the lifetime of '%s', so be sure to delete it",
		    cloud->name, json_string(*machine, "id"));
	/* A snapshot may contain its source's stored variables, so they are overwritten. */
	if (cloud->provider->lacks_env && (spec->env.count || restored) &&
	    remote_store_env(cloud, *machine, &spec->env, err) < 0)
		return -1;
	json_set(machine, "net", json_text(net));
	json_set(machine, "allow", json_strings(&spec->allow));
	return api_sleep(cloud, 0, err);
}

int
remote_start(struct cloud *cloud, const char *name, const struct sbx_spec *spec,
    const char *snapshot, jv *machine, struct error *err)
{
	JSON_AUTO jv body = jv_null();
	char tag[TOKEN_SIZE];

	random_token(tag);
	if (make_body(cloud, name, spec, tag, snapshot, &body, err) < 0 ||
	    api_sleep(cloud, 0, err) < 0)
		return -1;

	if (send_create(cloud, body, tag, machine, err) < 0)
		return -1;

	JSON_AUTO jv made = jv_copy(*machine);

	if (make_ready(cloud, spec, snapshot, machine, err) == 0)
		return 0;
	remote_discard(cloud, made);
	return -1;
}

int
remote_create(struct cloud *cloud, const char *name, const struct sbx_spec *spec, jv *machine,
    struct error *err)
{
	JSON_AUTO jv body = jv_null(), other = jv_null(), snapshot = jv_null(), key = jv_null();

	name = spec->named ? name : NULL;
	/*
	 * Build the body once now, so that an unsupported option fails before anything is billed.
	 */
	if (make_body(cloud, name, spec, "", spec->from, &body, err) < 0 ||
	    (name && !cloud->provider->unique_names &&
	        machine_search(cloud, "name", name, &other, err) < 0))
		return -1;
	if (json_has(other, ""))
		return name_is_taken(cloud, name, err);
	if ((spec->setup && snapshot_of_setup(cloud, spec, &snapshot, &key, err) < 0) ||
	    (spec->from &&
	        (machine_find(cloud, spec->from, true, &other, err) < 0 ||
	            snapshot_take(cloud, &other, &snapshot, err) < 0)))
		return -1;

	const char *id = json_has(snapshot, "") ? json_string(snapshot, "") : NULL;
	int status = remote_start(cloud, name, spec, id, machine, err);

	if (spec->from)
		snapshot_discard(cloud, id);
	json_set(machine, "setup", json_take(&key));
	return status;
}
