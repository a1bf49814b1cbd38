/* sbx-extend: set the time that a sandbox has left. */
#include "ops/ops.h"
#include "ops/registry.h"

static long long ttl_ms;

static const struct cli_option options[] = {
	{ "ttl", 0, "DURATION", "the time left from now; required", .duration_ms = &ttl_ms },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	JSON_AUTO jv handle = jv_null();
	struct sbx box;

	if (sbx_find(*record, &box, err) < 0 || box.backend->extend(&box, ttl_ms, &handle, err) < 0)
		return -1;
	json_set(record, "sandbox", json_take(&handle));
	return 0;
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0)
		return -1;
	if (!ttl_ms)
		return fail(err, "usage", "--ttl is required, as in --ttl 20m");
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-extend",
		.summary = "Set the time that the record's sandbox has left.",
		.options = { options, sbx_target_options }, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
