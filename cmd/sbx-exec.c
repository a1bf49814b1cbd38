/* sbx-exec: run a command in the record's sandbox, or with --new in one of its own. */
#include <string.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "ops/ops.h"
#include "ops/registry.h"
#include "ops/tty/tty.h"
#include "record/input.h"
#include "tool/batch/halt.h"

static struct sbx_exec_flags flags = { .max_output = 1 << 20 };
static struct sbx_get_flags fetch = { .max_size = DEFAULT_GET_SIZE };
static struct strvec host_paths, outputs;
static bool fresh, no_fail, imports, vet, explore;

static const struct cli_option options[] = {
	{ NULL, 'c', "LINE", "run this line with sh", .string = &flags.line },
	{ "imports", 0, NULL, "run only the solution's imports, if it has any", .flag = &imports },
	{ "vet", 0, NULL, "check that its tests load, and fail without a solution", .flag = &vet },
	{ "explore", 0, NULL, "run the command that llm-gen --edit asked for, if any",
	    .flag = &explore },
	{ "timeout", 0, "DURATION", "kill the command after this long (60s)",
	    .duration_ms = &flags.timeout_ms },
	{ "stdin", 0, "FILE|-", "give it this input (none)", .string = &flags.input },
	{ "env", 0, "K=V", "set a variable for it", .pairs = &flags.env },
	{ "cwd", 0, "DIR", "start it in this directory (the workdir)", .string = &flags.cwd },
	{ "max-output", 0, "SIZE", "keep this much of each stream (1M)",
	    .size = &flags.max_output },
	{ "require", 0, "PATH", "fail unless it writes this", .list = &outputs },
	{ "no-fail", 0, NULL, "exit 0 whatever the command's status", .flag = &no_fail },
	{ "raw", 0, NULL, "stream its output and print no record", .flag = &tool_raw },
	{ "tty", 't', NULL, "run it, or else a shell, on a terminal", .flag = &flags.tty },
	{ "new", 0, NULL, "create a sandbox, put the files, run, and delete it", .flag = &fresh },
	{ "put", 0, "PATH", "with --new, copy this host path in first", .list = &host_paths },
	{ "get", 0, "PATH", "with --new, copy this path or pattern out afterwards",
	    .list = &fetch.patterns },
	{ "to", 0, "DIR", "where --get copies to, in place of the record", .string = &fetch.to },
	{ "max-size", 0, "SIZE", "the most that one --get may write there (16G)",
	    .size = &fetch.max_size },
	{ 0 },
};

static int
run(struct sbx *box, jv *record, struct error *err)
{
	JSON_AUTO jv before = jv_null();
	int status = sbx_note_outputs(box, &outputs, &before, err) < 0
	    ? -1
	    : sbx_exec(box, record, &flags, err);

	if (status != 0)
		return status;
	if (sbx_require_outputs(box, record, &outputs, before, err) < 0)
		return -1;
	if (tool_raw && !record_run_passed(*record))
		say("%s", json_string(*record, "result.check.summary"));
	return !record_run_passed(*record);
}

/* A command that failed may have left a log, but need not have written everything. */
static int
get_files(const struct sbx *box, jv *record, int status, struct error *err)
{
	struct sbx_get_flags wanted = fetch;

	wanted.optional = status != 0;
	return sbx_get(box, record, &wanted, err) < 0 ? -1 : status;
}

static int
run_in_new_sandbox(jv *record, struct error *err)
{
	struct error late;
	struct sbx box = { 0 };
	int status = 0;

	json_delete(record, "sandbox");
	if (sbx_exec_check(*record, &flags, err) < 0)
		return -1;
	if (halt_refuses(record))
		return STATUS_FAILED;
	if (sbx_create(record, &box, err) < 0) {
		halt_if_fatal(err);
		return -1;
	}
	if (host_paths.count || sbx_repo || json_has(*record, "files"))
		status = sbx_put(&box, record, &host_paths, NULL, err);
	if (status == 0)
		status = run(&box, record, err);
	if (status >= 0 && fetch.patterns.count && !interrupt_pending())
		status = get_files(&box, record, status, err);
	return sbx_delete(&box, record, status < 0 ? &late : err) < 0 ? -1 : status;
}

static int
run_in_given_sandbox(jv *record, struct error *err)
{
	struct sbx box;

	return sbx_find(*record, &box, err) < 0 ? -1 : run(&box, record, err);
}

static void
mention_ignored_input(void)
{
	char first;

	/* It is usual for a record to arrive at a tool that has -s. */
	if (!flags.input && tool_ignored_input(&first) && (fresh || first != '{'))
		say("warning: the command did not get your input; --stdin - passes it on%s",
		    first == '{' ? ", and -i reads it as records" : "");
}

static int
work(jv *record, struct error *err)
{
	if (explore && !json_has(*record, "sbx_edit.command"))
		return 0;
	json_delete(record, "result");
	json_delete(record, "verdict");
	if (imports &&
	    (!json_has(*record, "solution.check") ||
	        text_is_blank(json_string(*record, "solution.imports"))))
		return 0;

	int status = fresh ? run_in_new_sandbox(record, err) : run_in_given_sandbox(record, err);
	const char *ending = json_string(*record, "result.status");

	if (*ending)
		mention_ignored_input();
	if (tool_raw && strcmp(ending, "timeout") == 0)
		say("the command was killed at its --timeout");
	if (tool_raw && strcmp(ending, "out_of_memory") == 0)
		say("the command was killed at the sandbox's --memory limit");
	/* Report an error, so that the result is not mistaken for a program that crashed. */
	if (!tool_raw && status > 0 && interrupt_pending() && strcmp(ending, "signaled") == 0)
		return fail_for_now(
		    err, "interrupted", "the command was killed, since we were interrupted");
	return status > 0 && no_fail ? 0 : status;
}

static int
check_flags(struct error *err)
{
	const char *for_new = host_paths.count ? "put"
	    : fetch.patterns.count             ? "get"
	    : sbx_repo                         ? "repo"
	    : cli_used(sbx_warm_options)       ? cli_used(sbx_warm_options)
	                                       : cli_used(sbx_create_options);

	if (for_new && !fresh)
		return fail(err, "usage", "--%s is for a new sandbox; add --new", for_new);
	if (sbx_check_create_flags(err) < 0)
		return -1;
	if (!!flags.line + !!tool_operands.count + imports + vet + explore > 1 ||
	    (imports && flags.input))
		return fail(err, "usage",
		    "give one of -c, --imports, --vet, --explore and a command; --imports also takes no --stdin");
	if (fresh && sbx_flag && tool_jobs > 1)
		return fail(err, "usage",
		    "the sandboxes of -j cannot all have the name of -s; use --label");
	if (flags.max_output > RECORD_LIMIT)
		return fail(
		    err, "usage", "--max-output cannot pass 64M, the limit of a record; use --raw");
	if (fresh && (flags.line || tool_operands.count))
		tool_skip_input("--new with a command");
	if (flags.input && strcmp(flags.input, "-") == 0) {
		tool_skip_input("--stdin -");
		if (tool_reads_input())
			return fail(err, "usage",
			    "-i and --stdin - both want stdin; give the command a --stdin FILE");
	}
	if (tool_jobs && !tool_reads_input())
		return fail(err, "usage",
		    "-j is for the records of stdin, which this would not read; add -i");
	return 0;
}

static int
start_fetching(struct error *err)
{
	if (fetch.to && (!*fetch.to || !fetch.patterns.count))
		return fail(err, "usage", "--to needs the name of a directory, and --get PATH");
	if ((tool_raw || flags.tty) && fetch.patterns.count && !fetch.to)
		fetch.to = ".";
	if ((!fetch.to && fetch.max_size != DEFAULT_GET_SIZE) || fetch.max_size == 0)
		return fail(err, "usage", "--max-size needs --to, and a size above zero");
	sbx_get_start();
	return 0;
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0 || check_flags(err) < 0 || start_fetching(err) < 0)
		return -1;
	flags.argv = tool_operands;
	flags.raw = tool_raw;
	flags.stage = imports ? STAGE_IMPORTS
	    : vet             ? STAGE_VET
	    : explore         ? STAGE_EXPLORE
	                      : STAGE_CHECK;
	sbx_spec.env = flags.env; /* for the setup of --new */
	return flags.tty ? tty_prepare(&flags, fresh, err) : 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-exec", "[--] [COMMAND [ARG...]]",
		"Run COMMAND, else the record's exec, else its solution, in the sandbox.",
		.options = { options, sbx_repo_options, tool_batch_options, sbx_create_options,
		    sbx_warm_options, sbx_target_options },
		.runs_command = true, .start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
