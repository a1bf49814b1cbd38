/* sbx-check: build the record's program, run its check in sandboxes, and add a verdict. */
#include "base/text.h"
#include "ops/check/check.h"
#include "ops/registry.h"
#include "record/input.h"

static struct check_flags flags = { .exec.max_output = 1 << 20 };
static bool no_fail, verbose, validate;

static const struct cli_option check_options[] = {
	{ "check", 0, "LINE", "let this command's exit status decide", .string = &flags.exec.line },
	{ "tests", 0, "FILE|DIR", "let this test suite decide", .string = &flags.tests },
	{ "cases", 0, "DIR", "let these inputs and answers decide", .string = &flags.cases },
	{ "hidden", 0, "PATH", "add a suite or cases that give no feedback but a count",
	    .list = &flags.hidden },
	{ "compare", 0, "HOW", "compare answers by tokens (tokens), exact, or a tolerance",
	    .string = &flags.compare },
	{ "checker", 0, "LINE", "let this command judge each answer", .string = &flags.checker },
	{ "cpu", 0, "DURATION", "limit each case's CPU time", .duration_ms = &flags.cpu_ms },
	{ "fail-fast", 0, NULL, "stop at the first case that fails", .flag = &flags.fail_fast },
	{ "together", 0, NULL, "run a suite in the program's own process",
	    .flag = &flags.together },
	{ "baseline", 0, NULL, "note what passes before any edit, and give no verdict",
	    .flag = &flags.baseline },
	{ "require", 0, "PATH", "fail unless the run writes this", .list = &flags.outputs },
	{ 0 },
};

static const struct cli_option run_options[] = {
	{ "file", 0, "NAME", "the program's file (the record's)", .string = &flags.file },
	{ "language", 0, "NAME", "its language (by --file, or the record's)",
	    .string = &flags.language },
	{ "put", 0, "PATH", "copy this host path in first", .list = &flags.puts },
	{ "exclude", 0, "PATH", "leave this host path out of a directory", .list = &sbx_excluded },
	{ "timeout", 0, "DURATION", "kill a run after this long (60s; 10s for a case)",
	    .duration_ms = &flags.exec.timeout_ms },
	{ "env", 0, "K=V", "set a variable for every command", .pairs = &flags.exec.env },
	{ "max-output", 0, "SIZE", "keep this much of each stream (1M)",
	    .size = &flags.exec.max_output },
	{ "reuse", 0, NULL, "run the program in the record's sandbox, and leave that",
	    .flag = &flags.reuse },
	{ "stage", 0, NULL, "only copy --repo into that sandbox", .flag = &flags.stage },
	{ "staged", 0, "FILE", "use the copy of the --stage that printed this record",
	    .string = &flags.staged },
	{ "validate", 0, NULL, "only look for mistakes in the options and the cases",
	    .flag = &validate },
	{ "no-fail", 0, NULL, "exit 0 whatever the verdict", .flag = &no_fail },
	{ "verbose", 'v', NULL, "also say the verdict on stderr", .flag = &verbose },
	{ "backend", 'b', "NAME", "where sandboxes run (SBX_BACKEND, or local)",
	    .string = &sbx_backend_flag },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	if (flags.stage)
		return check_stage(record, err);

	int status = check_record(&flags, record, err);

	if (verbose && json_has(*record, "verdict"))
		say("%s: %s", json_string(*record, "verdict.decision"),
		    json_string(*record, "verdict.explanation"));
	return status == 1 && no_fail ? 0 : status;
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0 || sbx_check_create_flags(err) < 0)
		return -1;
	if (flags.exec.max_output > RECORD_LIMIT)
		return fail(err, "usage", "--max-output cannot pass 64M, the limit of a record");
	sbx_spec.env = flags.exec.env;
	if (validate) {
		JSON_AUTO jv none = jv_array();

		tool_take_records(none);
	}
	return check_prepare(&flags, err) < 0 ? -1 : check_validate_cases(&flags, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-check",
		.summary =
		    "Check the record's program in new sandboxes: status 0 for finish, 1 for retry.",
		.options = { check_options, run_options, sbx_repo_options, tool_batch_options,
		    sbx_create_options, sbx_warm_options },
		.start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
