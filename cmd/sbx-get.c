/* sbx-get: copy files out of a sandbox, into the record, a directory or stdout. */
#include "ops/ops.h"
#include "ops/registry.h"

static struct sbx_get_flags flags = { .max_size = DEFAULT_GET_SIZE };

static const struct cli_option options[] = {
	{ "to", 0, "DIR", "copy into this directory of the host", .string = &flags.to },
	{ "raw", 0, NULL, "print the files' bytes and no record", .flag = &tool_raw },
	{ 0 },
};
static const struct cli_option to_options[] = {
	{ "max-size", 0, "SIZE", "with --to, the most that one PATH may write (16G)",
	    .size = &flags.max_size },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	struct sbx box;

	return sbx_find(*record, &box, err) < 0 ? -1 : sbx_get(&box, record, &flags, err);
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0)
		return -1;
	if (flags.to && tool_raw)
		return fail(err, "usage", "--to and --raw name two places for the files; give one");
	if ((!flags.to && cli_used(to_options)) || flags.max_size == 0)
		return fail(err, "usage", "--max-size needs --to, and a size above zero");
	flags.patterns = tool_operands;
	flags.raw = tool_raw;
	sbx_get_start();
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-get", "[PATH...]",
		"Copy files, directories or patterns out of the sandbox.  Without --to, they go into the record.",
		.options = { options, to_options, sbx_target_options }, .start = start,
		.work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
