/* sbx-get: copy files out of a sandbox, into the record, a directory or stdout. */
#include "ops/ops.h"
#include "ops/registry.h"
#include "record/input.h"

static const char *to;
static long long max_size = 16LL << 30;

static const struct cli_option options[] = {
	{ "to", 0, "DIR", "copy into this directory of the host", .string = &to },
	{ "raw", 0, NULL, "print the files' bytes and no record", .flag = &tool_raw },
	{ 0 },
};
static const struct cli_option to_options[] = {
	{ "max-size", 0, "SIZE", "with --to, the most that one PATH may write (16G)",
	    .size = &max_size },
	{ 0 },
};

struct fetching {
	struct sbx_path_work work;
	size_t room;
};

static int
get(struct sbx_path_work *work, const struct sbx *box, const char *path, jv *item,
    struct error *err)
{
	if (to)
		return sbx_get_to(box, path, to, max_size, item, err);
	return tool_raw ? sbx_get_raw(box, path, err)
	                : sbx_get_inline(box, path, item, &((struct fetching *)work)->room, err);
}

static int
work(jv *record, struct error *err)
{
	JSON_AUTO jv rest = jv_copy(*record);
	struct fetching fetching = { { "fetched", NULL, get }, RECORD_LIMIT - (4 << 20) };

	/* The next tool must be able to read the record. */
	json_delete(&rest, "fetched");
	if (!to && tool_prints_records())
		fetching.room = record_room(rest, fetching.room);
	return sbx_each_path(record, &fetching.work, err);
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0)
		return -1;
	if (to && tool_raw)
		return fail(err, "usage", "--to and --raw name two places for the files; give one");
	if ((!to && cli_used(to_options)) || max_size == 0)
		return fail(err, "usage", "--max-size needs --to, and a size above zero");
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-get", "[PATH...]",
		"Copy files or directories out of the sandbox.  Without --to, they go into the record.",
		.options = { options, to_options, sbx_target_options }, .start = start,
		.work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
