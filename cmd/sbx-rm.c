/* sbx-rm: remove files from a sandbox. */
#include "sbx/sbx.h"

static bool recursive;

static const struct cli_option options[] = {
	{ "recursive", 'r', NULL, "remove folders and all that they hold", .flag = &recursive },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	WORDS_AUTO struct words paths = { 0 };
	struct sbx box;
	int status = 0;

	if (sbx_find(*record, &box, err) < 0 || sbx_paths(*record, NULL, &paths, err) < 0)
		return -1;

	struct sbx_tally tally = { .items = jv_array() };

	for (size_t i = 0; status == 0 && i < paths.count; i++) {
		if ((status = sbx_check_path(paths.at[i], err)) == 0)
			status = box.backend->remove(box.name, paths.at[i], recursive, err);
		status =
		    sbx_tally_add(&tally, json_object("path", json_text(paths.at[i])), status, err);
	}
	return sbx_tally_end(&tally, record, "removed", status, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-rm", "[PATH...]", "Remove files from the sandbox.",
		.options = { options, sbx_target_options }, .work = work };

	sbx_start(&tool, argc, argv);
	return tool_run();
}
