#include <string.h>

#include "sbx/sbx.h"

/* A size of zero can be typed, so "not given" is -1 here. */
struct sbx_spec sbx_spec = { .ttl_ms = 30LL * 60 * 1000, .memory = -1, .disk = -1 };

const struct cli_option sbx_create_options[] = {
	{ "ttl", 0, "DURATION", "end the sandbox after this long (30m)",
	    .duration_ms = &sbx_spec.ttl_ms },
	{ "memory", 0, "SIZE", "limit its memory (4G)", .size = &sbx_spec.memory },
	{ "disk", 0, "SIZE", "limit its files (2G, or half the memory)", .size = &sbx_spec.disk },
	{ "procs", 0, "N", "limit its processes and threads (1024)", .count = &sbx_spec.procs },
	{ "label", 0, "K=V", "label it, for sbx-list and sbx-delete", .pairs = &sbx_spec.labels },
	{ "net", 0, "none|open", "no network (none), or the host's", .string = &sbx_spec.net },
	{ "allow", 0, "HOST[:PORT]", "let HTTP and HTTPS reach this host",
	    .list = &sbx_spec.allow },
	{ "mount", 0, "PATH", "show this host path, read-only", .list = &sbx_spec.mounts },
	{ "setup", 0, "CMD", "start from the cached result of CMD", .string = &sbx_spec.setup },
	{ "from", 0, "ID", "start with a copy of that sandbox's files", .string = &sbx_spec.from },
	{ "image", 0, "IMAGE", "use this root file system", .string = &sbx_spec.image },
	{ "size", 0, "NAME", "the machine size, on a cloud backend", .string = &sbx_spec.size },
	{ 0 },
};

int
sbx_create(jv *record, struct sbx *box, struct error *err)
{
	struct sbx_spec spec = sbx_spec;
	JSON_AUTO jv handle = jv_null();

	/* Or a later sbx-delete would end a sandbox that this pipeline did not make. */
	json_delete(record, "sandbox");
	if (spec.net && strcmp(spec.net, "none") != 0 && strcmp(spec.net, "open") != 0)
		return fail(err, "usage", "--net needs none or open, not '%.100s'", spec.net);
	if ((spec.memory >= 0 && spec.memory < 8 << 20) || (spec.disk >= 0 && spec.disk < 1 << 20))
		return fail(err, "usage", "--memory must be at least 8M, and --disk at least 1M");
	spec.memory = spec.memory < 0 ? 0 : spec.memory;
	spec.disk = spec.disk < 0 ? 0 : spec.disk;
	if (sbx_name_new(box, err) < 0 || box->backend->create(box->name, &spec, &handle, err) < 0)
		return -1;
	json_set(record, "sandbox", json_take(&handle));
	return 0;
}
