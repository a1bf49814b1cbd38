/* sbx-get: copy files out of a sandbox, into the record, a folder or stdout. */
#include "input.h"
#include "sbx/sbx.h"

static const char *to;
static long long max_size = 16LL << 30;

static const struct cli_option options[] = {
	{ "to", 0, "DIR", "copy into this folder of the host", .string = &to },
	{ "raw", 0, NULL, "print the files' bytes and no record", .flag = &tool_raw },
	{ 0 },
};
static const struct cli_option to_options[] = {
	{ "max-size", 0, "SIZE", "with --to, the most that one PATH may write (16G)",
	    .size = &max_size },
	{ 0 },
};

static int
get(const struct sbx *box, const char *path, jv *item, size_t *room, struct error *err)
{
	if (sbx_check_path(path, err) < 0)
		return -1;
	if (to)
		return sbx_get_to(box, path, to, max_size, item, err);
	return tool_raw ? sbx_get_raw(box, path, err) : sbx_get_inline(box, path, item, room, err);
}

static int
work(jv *record, struct error *err)
{
	WORDS_AUTO struct words paths = { 0 };
	size_t room = RECORD_LIMIT - (4 << 20); /* the next tool must be able to read the record */
	struct sbx box;
	int status = 0;

	if (sbx_find(*record, &box, err) < 0 || sbx_paths(*record, NULL, &paths, err) < 0)
		return -1;

	struct sbx_tally tally = { .items = jv_array() };

	for (size_t i = 0; status == 0 && i < paths.count; i++) {
		jv item = json_object("path", json_text(paths.at[i]));

		status = get(&box, paths.at[i], &item, &room, err);
		status = sbx_tally_add(&tally, item, status, err);
	}
	return sbx_tally_end(&tally, record, "fetched", status, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-get", "[PATH...]",
		"Copy files or folders out of the sandbox.  Without --to, they go into the record.",
		.options = { options, to_options, sbx_target_options }, .work = work };

	sbx_start(&tool, argc, argv);
	if (to && tool_raw)
		tool_refuse("--to and --raw name two places for the files; give one");
	if ((!to && cli_used(to_options)) || max_size == 0)
		tool_refuse("--max-size needs --to, and a size above zero");
	return tool_run();
}
