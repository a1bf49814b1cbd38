/* Turns a spec into the keeper's fields, which keeper/keeper.h lists. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "local/setup/setup.h"
#include "proxy/proxy.h"
#include "sandbox/names.h"

#define DEFAULT_DISK (2LL << 30)

const char *const proxy_variables[] = { "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", NULL };

static void
add_pair(struct buf *fields, const char *key, const char *name, const char *value)
{
	if (value)
		buf_format(fields, "%s=%s=%s%c", key, name, value, '\0');
}

/* Loopback names mean the guest itself, unless an --allow rule names them. */
static void
add_no_proxy(struct buf *fields, const struct strvec *rules)
{
	static const char *const names[] = { "localhost", "127.0.0.1", "[::1]", "sandbox" };
	BUF_AUTO struct buf own = { 0 };
	struct proxy_target rule;
	struct error ignored;

	for (size_t i = 0; i < COUNT(names); i++) {
		bool allowed = false;

		for (size_t j = 0; j < rules->count; j++)
			allowed |= proxy_parse_rule(rules->at[j], &rule, &ignored) == 0 &&
			    strcmp(rule.host, names[i]) == 0;
		if (!allowed)
			buf_format(
			    &own, "%s%s", own.len ? "," : "", *names[i] == '[' ? "::1" : names[i]);
	}
	add_pair(fields, "env", "no_proxy", buf_string(&own));
	add_pair(fields, "env", "NO_PROXY", buf_string(&own));
}

static void
add_proxy(struct buf *fields, const struct strvec *rules)
{
	static const char *const names[] = { "http_proxy", "https_proxy", "HTTP_PROXY",
		"HTTPS_PROXY" };
	AUTO_FREE char *program = path_installed("libexec/sbx/sbx-proxy");
	AUTO_FREE char *url = xformat("http://127.0.0.1:%d", PROXY_PORT);

	fields_add(fields, "proxy", program);
	for (size_t i = 0; i < rules->count; i++)
		fields_add(fields, "allow", rules->at[i]);
	for (const char *const *name = proxy_variables; *name; name++)
		add_pair(fields, "proxy_env", *name, env_value(*name));
	for (size_t i = 0; i < COUNT(names); i++)
		add_pair(fields, "env", names[i], url);
	add_pair(fields, "env", "NODE_USE_ENV_PROXY", "1");
	add_no_proxy(fields, rules);
}

/* Returns the network's name for the handle. */
static const char *
add_network(struct buf *fields, const struct sbx_spec *spec)
{
	static const char *const trust[] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
		"NODE_EXTRA_CA_CERTS" };
	bool open = spec->net && strcmp(spec->net, "open") == 0;

	if (!open && !spec->allow.count)
		return "none";
	/* Libraries that bundle root certificates would miss those that this machine adds. */
	for (size_t i = 0; i < COUNT(trust) && !spec->image && access(CA_BUNDLE, R_OK) == 0; i++)
		add_pair(fields, "env", trust[i], CA_BUNDLE);
	if (open)
		fields_add(fields, "net", "open");
	else
		add_proxy(fields, &spec->allow);
	return open ? "open" : "proxy";
}

static int
add_mount(struct buf *fields, const char *path, const struct image *image, struct error *err)
{
	static const char *const kernel[] = { "/proc", "/dev", "/sys" };
	AUTO_FREE char *source = realpath(path, NULL), *plain = sbx_plain_path(path);
	bool clashes = guest_needs_path(plain, guest_workdir(image));

	if (!source)
		return fail_errno(err, "cannot use --mount '%.800s'", path);
	for (size_t i = 0; i < COUNT(kernel); i++)
		clashes |=
		    sbx_path_beneath(source, kernel[i]) && !sbx_path_beneath(source, "/dev/shm");
	if (clashes)
		return fail(err, "invalid_path",
		    "--mount '%.800s' would cover a directory that is the sandbox's own; mount something inside it",
		    path);
	if (image || !sbx_path_beneath(plain, "/usr") || !sbx_path_beneath(source, "/usr")) {
		fields_add(fields, "mount", path);
		fields_add(fields, "source", source);
	}
	return 0;
}

static int
by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int
add_mounts(struct buf *fields, const struct sbx_spec *spec, struct error *err)
{
	const char *paths[MAX_MOUNTS];
	size_t count = spec->mounts.count;

	if (count > MAX_MOUNTS)
		return fail(
		    err, "too_large", "there are more than the limit of %d mounts", MAX_MOUNTS);
	for (size_t i = 0; i < count; i++)
		paths[i] = spec->mounts.at[i];
	/* Sorting mounts each directory before the paths inside it. */
	qsort(paths, count, sizeof *paths, by_name);
	for (size_t i = 0; i < count; i++)
		if (add_mount(fields, paths[i], spec->opened_image, err) < 0)
			return -1;
	return 0;
}

static long long
memory_size(const struct sbx_spec *spec)
{
	return spec->memory ? spec->memory : DEFAULT_MEMORY;
}

/* The disk counts as memory, and a full disk must leave enough memory to run `rm`. */
long long
local_disk_size(const struct sbx_spec *spec)
{
	return spec->disk ? spec->disk : MIN(DEFAULT_DISK, memory_size(spec) / 2);
}

static jv
add_limits(struct buf *fields, const struct sbx_spec *spec)
{
	jv limits = json_object("memory", json_count(memory_size(spec)), "disk",
	    json_count(local_disk_size(spec)), "procs",
	    json_count(spec->procs ? spec->procs : DEFAULT_PROCS));

	JSON_EACH_KEY (limit, limits)
		fields_add_number(fields, limit.key, (long long)json_number(limit.value, ""));
	return limits;
}

int
local_fields(const char *name, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, struct buf *fields, struct error *err)
{
	AUTO_FREE char *init = path_installed("libexec/sbx/sbx-init");
	/* Later variables win, so the image's come first. */
	jv image = system_add_fields(fields, spec->opened_image, setup, build_limit);
	const char *net = add_network(fields, spec);
	/* The keeper stores this note and returns it in each reply, as part of the handle. */
	JSON_AUTO jv note = json_object("labels", sbx_labels(&spec->labels), "limits",
	    add_limits(fields, spec), "setup", json_text(setup && !build_limit ? setup->key : NULL),
	    "allow", spec->allow.count ? json_strings(&spec->allow) : jv_null(), "guards",
	    json_object("net", json_text(net)), "image", image, "workdir",
	    json_text(guest_workdir(spec->opened_image)));
	BUF_AUTO struct buf note_text = { 0 };

	json_dump(&note_text, note);
	if (note_text.len > WIRE_TEXT_LIMIT)
		return fail(
		    err, "too_large", "the labels and --allow hosts pass the limit of 32 KiB");
	fields_add(fields, "name", name);
	fields_add(fields, "reads_fields", "");
	fields_add(fields, "note", note_text.data);
	fields_add_number(fields, "ttl", spec->ttl_ms);
	fields_add(fields, "crowded", spec->crowded ? "" : NULL);
	fields_add(fields, "cgroup", env_value("SBX_CGROUP"));
	fields_add(fields, "init", init);
	fields_add(fields, "layer", setup ? setup->path : NULL);
	if (build_limit)
		fields_add_number(fields, "build", build_limit);
	for (size_t i = 0; setup && !build_limit && i < COUNT(guest_directories); i++)
		if (setup_is_copied(setup, spec, &guest_directories[i]))
			fields_add(fields, guest_directories[i].name, "copied");
	for (const char *const *pair = guest_install_env; !spec->image && *pair; pair++)
		fields_add(fields, "env", *pair);
	for (size_t i = 0; i < spec->env.count; i++)
		fields_add(fields, "env", spec->env.at[i]);
	for (size_t i = 0; i < spec->programs.count; i++)
		fields_add(fields, "program", spec->programs.at[i]);
	return add_mounts(fields, spec, err);
}
