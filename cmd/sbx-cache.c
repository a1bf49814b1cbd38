/* sbx-cache: list and prune the results of --setup, and container images. */
#include <string.h>
#include <time.h>

#include "local/image/image.h"
#include "local/setup/setup.h"
#include "ops/ops.h"
#include "ops/registry.h"
#include "remote/store.h"

static long long unused_ms;
static bool images, prune;

static const struct cli_option options[] = {
	{ "images", 0, NULL, "container images instead of setups", .flag = &images },
	{ "prune", 0, NULL, "remove those that no sandbox is using", .flag = &prune },
	{ "unused-for", 0, "DURATION", "only those last used this long ago",
	    .duration_ms = &unused_ms },
	{ 0 },
};

static const char *
record_key(void)
{
	return images ? "sbx_image" : "sbx_setup";
}

static bool
has_name(jv entry, const char *name)
{
	JSON_EACH (each, json_at(entry, "names"))
		if (strcmp(name, json_string(each.value, "")) == 0)
			return true;
	return strcmp(name, json_string(entry, images ? "digest" : "key")) == 0;
}

static bool
is_chosen(jv entry)
{
	JSON_AUTO jv cutoff = json_time(time(NULL) - unused_ms / 1000);
	bool named = tool_operands.count == 0;

	for (size_t i = 0; i < tool_operands.count; i++)
		named |= has_name(entry, tool_operands.at[i]);
	return named &&
	    (!unused_ms || strcmp(json_string(entry, "used_at"), json_string(cutoff, "")) <= 0);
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
remove_entry(jv entry, struct error *err)
{
	if (images)
		return image_remove(json_string(entry, "digest"), err);
	return json_has(entry, "snapshot")
	    ? remove_snapshot(entry, err)
	    : cache_remove(CACHE_SETUPS, json_string(entry, "key"), err);
}

static int
remove_one(jv *record, struct error *err)
{
	JSON_AUTO jv entry = jv_copy(json_at(*record, record_key()));
	int removed = remove_entry(entry, err);

	if (removed < 0)
		return -1;
	json_set(&entry, "removed", jv_bool(removed));
	json_set(record, record_key(), json_take(&entry));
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
		cache_sweep(images ? CACHE_IMAGES : CACHE_SETUPS);
	if (images ? image_list(&all, err) < 0
	           : setup_list(&all, err) < 0 || store_list(&all, err) < 0)
		return -1;
	JSON_EACH (record, all)
		if (is_chosen(json_at(record.value, record_key())))
			json_push(&chosen, jv_copy(record.value));
	tool_take_records(chosen);
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-cache", "[KEY...]",
		"Print a record for each cached setup or image, or for those with these keys.",
		.options = { options }, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
