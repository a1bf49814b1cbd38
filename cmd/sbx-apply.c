/* sbx-apply: write the record's edits into a directory, or print them as a patch. */
#include "base/text.h"
#include "ops/registry.h"
#include "record/record.h"
#include "repo/apply.h"
#include "tool/output.h"
#include "tool/tool.h"

static struct repo repo;
static bool force;

static const struct cli_option options[] = {
	{ "force", 0, NULL, "also take a record whose verdict is not finish", .flag = &force },
	{ "raw", 0, NULL, "print the patch and no record, and take no DIR", .flag = &tool_raw },
	{ 0 },
};

static int
print_patch(jv record, struct error *err)
{
	JSON_AUTO jv patch = json_has(record, "solution.patch_base64")
	    ? json_object("path", json_text("solution.patch"), "base64",
	          jv_copy(json_at(record, "solution.patch_base64")))
	    : json_object("text", jv_copy(json_at(record, "solution.patch")));
	BUF_AUTO struct buf bytes = { 0 };

	return record_file_bytes(patch, &bytes, err) < 0 ? -1
	                                                 : output_write(bytes.data, bytes.len, err);
}

static int
work(jv *record, struct error *err)
{
	static const struct json_field patch[] = { { "solution.patch", JSON_STRING },
		{ "solution.patch_base64", JSON_NAME }, { 0 } };
	const char *needed = tool_raw ? "solution.patch" : "sbx_edit.originals";

	if (!force && !record_verdict_is_finish(*record)) {
		say("the edits were not taken, since the record has %s; --force takes them anyway",
		    json_has(*record, "verdict") ? "a verdict other than finish" : "no verdict");
		return 1;
	}
	if (!json_has(*record, needed))
		return fail(
		    err, "missing_field", "the record has no '%s'; llm-gen --edit sets it", needed);
	if (!tool_raw)
		return repo_apply(&repo, *record, err);
	return json_expect_fields(*record, patch, "", err) < 0 ? -1 : print_patch(*record, err);
}

static int
start(struct error *err)
{
	if (tool_operands.count != !tool_raw)
		return fail(err, "usage", "give either one DIR to change, or --raw for the patch");
	return tool_raw ? 0 : repo_open(&repo, tool_operands.at[0], NULL, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-apply", "[DIR]",
		"Write the record's edits into DIR: all of them, or none.", .options = { options },
		.start = start, .work = work };
	int status = tool_main(&tool, cloud_services, argc, argv);

	repo_release(&repo);
	return status;
}
