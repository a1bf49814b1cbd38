/* sbx-put: copy the record's files, and files or directories of the host, into a sandbox. */
#include "check/secrecy.h"
#include "ops/ops.h"
#include "ops/registry.h"

static const char *to;
static struct strvec hidden, host_paths;

static const struct cli_option options[] = {
	{ "to", 0, "DIR", "the directory in the sandbox (its workdir)", .string = &to },
	{ "hidden", 0, "PATH", "send nothing of these tests, nor their copies in .git",
	    .list = &hidden },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	struct sbx box;

	if (sbx_find(*record, &box, err) < 0)
		return -1;
	if (!tool_operands.count && !sbx_repo && !json_has(*record, "files"))
		return fail(err, "missing_field",
		    "there is nothing to put; give operands, --repo, or 'files' in the record");
	return sbx_put(&box, record, &host_paths, to, err);
}

static int
start(struct error *err)
{
	if (sbx_repo)
		secrecy_exclude(sbx_repo, &hidden, &sbx_excluded);
	secrecy_filter_puts(&tool_operands, &hidden, &host_paths, &sbx_excluded);
	return sbx_start(err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-put", "[PATH...]",
		"Copy the record's files, and each PATH of the host, into the sandbox.",
		.options = { options, sbx_repo_options, sbx_exclude_options, sbx_target_options },
		.start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
