/* llm-gen: have a model write a program for the record's task, or repair the last one. */
#include "llm/task/briefing.h"
#include "llm/task/generate.h"
#include "sandbox/upload.h"
#include "tool/output.h"
#include "tool/tool.h"

static struct endpoint endpoint;
static struct generate_flags flags;
static bool needs;

static const struct cli_option options[] = {
	{ "language", 0, "NAME", "python, javascript, shell or c (by --file, or python)",
	    .string = &flags.language },
	{ "file", 0, "NAME", "the program's file (main.py)", .string = &flags.file },
	{ "arg", 0, "ARG", "add an argument to the program's command", .list = &flags.arguments },
	{ "check", 0, "CMD", "tell the model that CMD will test the program",
	    .string = &flags.check },
	{ "tests", 0, "FILE", "make this pytest suite the record's check", .string = &flags.tests },
	{ "write-tests", 0, NULL, "write such a suite, and no program yet",
	    .flag = &flags.write_tests },
	{ "peek", 0, "PATH", "show the model this file's first lines", .list = &flags.peeks },
	{ "raw", 0, NULL, "print the program and no record", .flag = &tool_raw },
	{ "needs", 0, NULL, "with --raw, list the programs that a sandbox must have",
	    .flag = &needs },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	BUF_AUTO struct buf program = { 0 };

	if (tool_operands.count)
		json_set(record, "task", json_text(tool_operands.at[0]));
	if ((needs ? generate_needs(&flags, record, &program, err)
	           : generate(&endpoint, &flags, record, &program, err)) < 0)
		return -1;
	return tool_raw ? output_write(program.data, program.len, err) : 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "llm-gen", "[TASK]",
		"Ask a model for a program that does the task, or for a repair of the record's last one.",
		.options = { options, briefing_options, upload_options, endpoint_options },
		.work = work };
	struct error err;

	tool_start(&tool, argc, argv);
	if (tool_operands.count > 1)
		tool_refuse("the task must be one operand; put quotes around it");
	if (flags.tests && flags.write_tests)
		tool_refuse("--tests and --write-tests are two suites; give one");
	if (needs && !tool_raw)
		tool_refuse("--needs prints lines and no record; add --raw");
	if (tool_operands.count)
		tool_skip_input("the TASK");
	if (endpoint_take_flags(&endpoint, &err) < 0)
		tool_fail(&err);
	if (endpoint.dry_run && tool_raw)
		tool_refuse("--dry-run gets no program for --raw to print; give one");
	return tool_run();
}
