/* sbx-rm: remove files from a sandbox. */
#include "ops/ops.h"
#include "ops/registry.h"

static bool recursive;

static const struct cli_option options[] = {
	{ "recursive", 'r', NULL, "remove directories and all that they hold", .flag = &recursive },
	{ 0 },
};

static int
remove_path(struct sbx_path_work *work, const struct sbx *box, const char *path, jv *item,
    struct error *err)
{
	(void)work, (void)item;
	return box_remove(box, path, recursive, err);
}

static int
work(jv *record, struct error *err)
{
	return sbx_each_path(record, &(struct sbx_path_work){ "removed", NULL, remove_path }, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-rm", "[PATH...]", "Remove files from the sandbox.",
		.options = { options, sbx_target_options }, .start = sbx_start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
