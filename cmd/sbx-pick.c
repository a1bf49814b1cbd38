/* sbx-pick: add the files of a repository that fit the record's task and its failed check. */
#include <string.h>

#include "ops/registry.h"
#include "pick/pick.h"
#include "record/record.h"
#include "tool/output.h"
#include "tool/tool.h"

static struct pick_request request = { .budget = 60000 };
static struct strvec excluded;

static const struct cli_option choice_options[] = {
	{ "budget", 0, "CHARS", "show this many characters of files (60000)",
	    .count = &request.budget },
	{ "file", 0, "PATH", "take this file first", .list = &request.named },
	{ 0 },
};
static const struct cli_option options[] = {
	{ "exclude", 0, "PATH", "leave this host path out of the repository", .list = &excluded },
	{ "list", 0, NULL, "print each file's path and a NUL, and read no record",
	    .flag = &tool_raw },
	{ 0 },
};

static int
print_list(const struct repo *repo, struct error *err)
{
	BUF_AUTO struct buf paths = { 0 };

	for (const struct repo_file *file = repo->files; file < repo->files + repo->count; file++)
		if (!file->is_key && file->type != TREE_DIRECTORY)
			buf_add(&paths, file->path, strlen(file->path) + 1);
	return output_write(paths.data, paths.len, err);
}

static int
work(jv *record, struct error *err)
{
	REPO_AUTO struct repo repo = { 0 };

	if (repo_open(&repo, tool_operands.at[0], &excluded, err) < 0 || repo_list(&repo, err) < 0)
		return -1;
	return tool_raw ? print_list(&repo, err) : pick(&repo, &request, record, err);
}

static int
start(struct error *err)
{
	if (tool_operands.count != 1)
		return fail(err, "usage", "give one DIR, which is the repository");
	if (tool_raw && cli_used(choice_options))
		return fail(err, "usage", "--list picks nothing, so it takes no --%s",
		    cli_used(choice_options));
	if (tool_raw)
		tool_skip_input("--list");
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-pick", "DIR",
		"Add to each record a map of the repository DIR, and the files that fit its task.",
		.options = { choice_options, options }, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
