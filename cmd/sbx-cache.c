/* sbx-cache: list and prune the results of --setup. */
#include <string.h>
#include <time.h>

#include "local/setup/setup.h"
#include "ops/ops.h"
#include "ops/registry.h"
#include "remote/store.h"

static long long unused_ms;
static bool prune;

static const struct cli_option options[] = {
	{ "prune", 0, NULL, "remove those that no sandbox is using", .flag = &prune },
	{ "unused-for", 0, "DURATION", "only those last used this long ago",
	    .duration_ms = &unused_ms },
	{ 0 },
};

static bool
is_chosen(jv setup)
{
	JSON_AUTO jv cutoff = json_time(time(NULL) - unused_ms / 1000);
	bool named = tool_operands.count == 0;

	for (size_t i = 0; i < tool_operands.count; i++)
		named |= strcmp(tool_operands.at[i], json_string(setup, "key")) == 0;
	return named &&
	    (!unused_ms || strcmp(json_string(setup, "used_at"), json_string(cutoff, "")) <= 0);
}

static int
remove_snapshot(jv setup, struct error *err)
{
	AUTO_FREE char *id =
	    xformat("%s:%s", json_string(setup, "backend"), json_string(setup, "key"));
	struct sbx entry;

	return sbx_parse_id(id, &entry, err) < 0 || store_prune(&entry, err) < 0 ? -1 : 1;
}

static int
remove_one(jv *record, struct error *err)
{
	int removed = json_has(*record, "sbx_setup.snapshot")
	    ? remove_snapshot(json_at(*record, "sbx_setup"), err)
	    : cache_remove(CACHE_SETUPS, json_string(*record, "sbx_setup.key"), err);

	if (removed < 0)
		return -1;

	jv setup = jv_copy(json_at(*record, "sbx_setup"));

	json_set(&setup, "removed", jv_bool(removed));
	json_set(record, "sbx_setup", setup);
	return 0;
}

static int
work(jv *record, struct error *err)
{
	return prune ? remove_one(record, err) : 0;
}

static int
start(struct error *err)
{
	JSON_AUTO jv all = jv_array(), chosen = jv_array();

	if (prune)
		cache_sweep(CACHE_SETUPS);
	if (setup_list(&all, err) < 0 || store_list(&all, err) < 0)
		return -1;
	JSON_EACH (record, all)
		if (is_chosen(json_at(record.value, "sbx_setup")))
			json_push(&chosen, jv_copy(record.value));
	tool_take_records(chosen);
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-cache", "[KEY...]",
		"Print a record for each cached setup, or for those with these keys.",
		.options = { options }, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
