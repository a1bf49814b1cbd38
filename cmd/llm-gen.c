/* llm-gen: have a model write a program for the record's task, or repair the last one. */
#include "base/text.h"
#include "check/secrecy.h"
#include "llm/repair/repair.h"
#include "ops/model-options.h"
#include "ops/registry.h"
#include "record/record.h"
#include "tool/output.h"
#include "tool/tool.h"

static struct endpoint endpoint;
static struct generate_flags flags;
static struct repair_flags repair_flags;
static bool needs, edit;

static const struct cli_option options[] = {
	{ "language", 0, "NAME", "one of sbx-languages(7) (by --file, or python)",
	    .string = &flags.language },
	{ "file", 0, "NAME", "the program's file (main.py)", .string = &flags.file },
	{ "arg", 0, "ARG", "add an argument to the program's command", .list = &flags.arguments },
	{ "check", 0, "CMD", "tell the model that CMD will test the program",
	    .string = &flags.check },
	{ "tests", 0, "FILE|DIR", "make this test suite the record's check",
	    .string = &flags.tests },
	{ "cases", 0, "DIR", "tell the model that these cases will test it",
	    .string = &flags.cases },
	{ "hidden", 0, "PATH", "tell it that there are hidden tests, and nothing of them",
	    .list = &flags.hidden },
	{ "write-tests", 0, NULL, "write such a suite, and no program yet",
	    .flag = &flags.write_tests },
	{ "edit", 0, NULL, "change the record's files, and make a patch", .flag = &edit },
	{ "install", 0, NULL, "let the model name packages, and put them in the record",
	    .flag = &flags.install },
	{ "peek", 0, "PATH", "show the model this file's first lines", .list = &flags.peeks },
	{ "raw", 0, NULL, "print the program and no record", .flag = &tool_raw },
	{ "needs", 0, NULL, "with --raw, list the programs that a sandbox must have",
	    .flag = &needs },
	{ 0 },
};

static const struct cli_option edit_options[] = {
	{ "repo", 0, "DIR", "with --edit, let it edit this repository's other files too",
	    .string = &repair_flags.repo },
	{ "steps", 0, "N", "with --edit, let it ask for this many commands first (0)",
	    .number = &repair_flags.steps },
	{ "keep-tests", 0, NULL, "with --edit, leave out its changes to existing tests",
	    .flag = &repair_flags.keep_tests },
	{ "edit-format", 0, "blocks|whole", "with --edit, what to ask for (by the model's size)",
	    .string = &repair_flags.format },
	{ 0 },
};

static const struct cli_option sandbox_options[] = {
	{ "put", 0, "PATH", "tell the model that this host path is copied in",
	    .list = &flags.sandbox.host_paths },
	{ "exclude", 0, "PATH", "tell it nothing of this part of a directory",
	    .list = &flags.sandbox.excluded },
	{ "get", 0, "PATH", "tell it that the program must write this",
	    .list = &flags.sandbox.outputs },
	{ "setup", 0, "CMD", "tell it that CMD has prepared the sandbox",
	    .string = &flags.sandbox.setup },
	{ "net", 0, "none|open", "tell it whether there is a network",
	    .string = &flags.sandbox.net },
	{ "allow", 0, "HOST[:PORT]", "tell it that this host can be reached",
	    .list = &flags.sandbox.hosts },
	{ "mount", 0, "PATH", "tell it that this path can be read", .list = &flags.sandbox.mounts },
	{ "env", 0, "NAME", "tell it that this variable is set", .list = &flags.sandbox.variables },
	{ 0 },
};

static int
work_on_files(jv *record, struct error *err)
{
	BUF_AUTO struct buf patch = { 0 };

	if (repair(&endpoint, &flags, &repair_flags, record, err) < 0)
		return -1;
	record_add_patch(&patch, *record);
	return tool_raw ? output_write(patch.data, patch.len, err) : 0;
}

static int
work(jv *record, struct error *err)
{
	BUF_AUTO struct buf program = { 0 };

	if (tool_operands.count)
		json_set(record, "task", json_text(tool_operands.at[0]));
	if (edit && !needs)
		return work_on_files(record, err);
	if ((needs ? generate_needs(&flags, edit, record, &program, err)
	           : generate(&endpoint, &flags, record, &program, err)) < 0)
		return -1;
	return tool_raw ? output_write(program.data, program.len, err) : 0;
}

/* Neither hidden tests nor the answers to cases reach a sandbox, so the model is not told of them.
 */
static void
withhold_secrets(void)
{
	STRVEC_AUTO struct strvec secrets = { 0 }, puts = flags.sandbox.host_paths,
	                          peeks = flags.peeks;

	for (size_t i = 0; i < flags.hidden.count; i++)
		strvec_add(&secrets, flags.hidden.at[i]);
	if (flags.cases)
		strvec_add(&secrets, flags.cases);
	flags.sandbox.host_paths = flags.peeks = (struct strvec){ 0 };
	secrecy_filter_puts(&puts, &secrets, &flags.sandbox.host_paths, &flags.sandbox.excluded);
	secrecy_filter_puts(&peeks, &secrets, &flags.peeks, &flags.sandbox.excluded);
}

static int
check_edit_flags(struct error *err)
{
	const char *for_edit = cli_used(edit_options);
	const char *for_program = flags.write_tests ? "write-tests"
	    : flags.cases                           ? "cases"
	    : flags.file                            ? "file"
	    : flags.arguments.count                 ? "arg"
	    : flags.peeks.count                     ? "peek"
	                                            : NULL;

	if (!edit && for_edit)
		return fail(err, "usage", "--%s is for --edit; add that", for_edit);
	if (edit && for_program)
		return fail(err, "usage",
		    "--%s is for a new program, and cannot go with --edit or --repo", for_program);
	if (tool_raw && repair_flags.steps && !needs)
		return fail(
		    err, "usage", "--raw prints no record, which a command of --steps would need");
	return repair_check_flags(&repair_flags, err);
}

static int
start(struct error *err)
{
	if (tool_operands.count > 1)
		return fail(err, "usage", "the task must be one operand; put quotes around it");
	if (flags.tests && flags.write_tests)
		return fail(err, "usage", "--tests and --write-tests are two suites; give one");
	if (flags.cases && (flags.check || flags.tests || flags.write_tests))
		return fail(err, "usage", "--cases is a check of its own; give only one");
	if (flags.check && text_is_blank(flags.check))
		return fail(err, "usage", "--check is empty, so every program would pass it");
	if (needs && !tool_raw)
		return fail(err, "usage", "--needs prints lines and no record; add --raw");
	if (check_edit_flags(err) < 0)
		return -1;
	if (tool_operands.count)
		tool_skip_input("the TASK");
	withhold_secrets();
	if (endpoint_start(&endpoint, &model_flags, err) < 0)
		return -1;
	if (model_flags.dry_run && tool_raw)
		return fail(err, "usage", "--dry-run gets no program for --raw to print; give one");
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "llm-gen", "[TASK]",
		"Ask a model for a program that does the task, or for a repair of the record's last one.",
		.options = { options, edit_options, sandbox_options, model_options },
		.start = start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
