/* sbx-list: print a record for each live sandbox. */
#include "ops/ops.h"

static struct strvec labels;

static const struct cli_option options[] = {
	{ "label", 0, "K=V", "only those that have all these labels", .pairs = &labels },
	{ 0 },
};

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-list",
		.summary = "Print a record for each live sandbox.",
		.options = { options, sbx_target_options } };
	JSON_AUTO jv records = jv_array();
	struct error err;

	sbx_start(&tool, argc, argv);
	if (sbx_list(&labels, &records, &err) < 0)
		tool_fail(&err);
	return tool_run_on(records);
}
