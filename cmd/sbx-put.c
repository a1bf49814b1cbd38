/* sbx-put: copy the record's files, and files or directories of the host, into a sandbox. */
#include "ops/ops.h"
#include "ops/registry.h"

static const char *to;

static const struct cli_option options[] = {
	{ "to", 0, "DIR", "the directory in the sandbox (its workdir)", .string = &to },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	struct sbx box;

	if (sbx_find(*record, &box, err) < 0)
		return -1;
	if (!tool_operands.count && !json_has(*record, "files"))
		return fail(err, "missing_field",
		    "there is nothing to put; give operands, or 'files' in the record");
	return sbx_put(&box, record, &tool_operands, to, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-put", "[PATH...]",
		"Copy the record's files, and each PATH of the host, into the sandbox.",
		.options = { options, sbx_exclude_options, sbx_target_options }, .start = sbx_start,
		.work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
