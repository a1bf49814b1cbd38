/* sbx-delete: end sandboxes. */
#include "ops/ops.h"

static struct strvec labels;

static const struct cli_option options[] = {
	{ "label", 0, "K=V", "end every sandbox that has all these labels", .pairs = &labels },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	struct sbx box;

	/* An earlier stage failed before there was a sandbox. */
	if (json_has(*record, "error") && !json_has(*record, "sandbox") && !sbx_flag)
		return 0;
	return sbx_find(*record, &box, err) < 0 ? -1 : sbx_delete(&box, record, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-delete",
		.summary = "End the record's sandbox.  Ending one twice succeeds.",
		.options = { options, sbx_target_options }, .sees_errors = true,
		.empty_input = EMPTY_IS_DONE, .work = work };
	JSON_AUTO jv records = jv_array();
	struct error err;

	sbx_start(&tool, argc, argv);
	if (!labels.count)
		return tool_run();
	tool_skip_input("--label");
	if (tool_reads_input())
		tool_refuse("--label finds the sandboxes itself, so -i cannot go with it");
	if (sbx_list(&labels, &records, &err) < 0)
		tool_fail(&err);
	return tool_run_on(records);
}
