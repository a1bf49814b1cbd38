/* sbx-eval: run a cell of Python in the sandbox's interpreter, which keeps its state. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "eval/eval.h"
#include "ops/ops.h"
#include "ops/registry.h"
#include "record/limits.h"

static struct sbx_eval_flags flags = { .max_output = 1 << 20 };
static struct buf code;
static bool no_fail;

static const struct cli_option options[] = {
	{ "timeout", 0, "DURATION", "interrupt the cell after this long (60s)",
	    .duration_ms = &flags.timeout_ms },
	{ "to", 0, "DIR", "also save its figures in this directory of the host",
	    .string = &flags.to },
	{ "max-output", 0, "SIZE", "keep this much of each stream, and of the value (1M)",
	    .size = &flags.max_output },
	{ "no-fail", 0, NULL, "exit 0 whatever the cell's status", .flag = &no_fail },
	{ "raw", 0, NULL, "stream its output, print its value and no record", .flag = &tool_raw },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	struct sbx box;

	json_delete(record, "result");
	json_delete(record, "verdict");

	int status = sbx_find(*record, &box, err) < 0 ? -1 : sbx_eval(&box, record, &flags, err);

	/* Report an error, so that the result is not mistaken for a cell that failed by itself. */
	if (!tool_raw && status >= 0 && interrupt_pending())
		return fail_for_now(err, "interrupted", "the cell was interrupted, since we were");
	return status > 0 && no_fail ? 0 : status;
}

static int
take_code(const char *operand, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (strcmp(operand, "-") != 0) {
		buf_add_string(&bytes, operand);
	} else {
		tool_skip_input("-");
		if (tool_reads_input())
			return fail(
			    err, "usage", "-i and - both want stdin; give the cell as an operand");
		if (read_all(STDIN_FILENO, EVAL_CODE_LIMIT, &bytes) < 0)
			return errno == EFBIG ? eval_refuse_size(err)
			                      : fail_errno(err, "cannot read the cell");
	}
	flags.code = &code;
	return text_as_typed(&code, &bytes) < 0 ? fail(err, "usage", "the cell is not UTF-8 text")
	                                        : 0;
}

static int
start(struct error *err)
{
	if (sbx_start(err) < 0)
		return -1;
	if (tool_operands.count > 1)
		return fail(err, "usage", "a cell is one operand; put it in quotes");
	if (flags.max_output > RECORD_LIMIT)
		return fail(
		    err, "usage", "--max-output cannot pass 64M, the limit of a record; use --raw");
	if (tool_operands.count && take_code(tool_operands.at[0], err) < 0)
		return -1;
	if (tool_jobs && !tool_reads_input())
		return fail(err, "usage",
		    "-j is for the records of stdin, which this would not read; add -i");
	flags.raw = tool_raw;
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-eval", "[--] [CODE|-]",
		"Run CODE, else the record's exec.code, in a Python that keeps its state.",
		.options = { options, tool_batch_options, sbx_target_options }, .start = start,
		.work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
