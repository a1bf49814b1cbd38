/* Starts a tool: parses the common options, and prepares the process. */
#include "tool/tool.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "tool/batch/pool.h"
#include "tool/filter.h"
#include "tool/output.h"
#include "tool/setting.h"

struct strvec tool_operands;
bool tool_raw, tool_answers;
long long tool_jobs;

const struct cli_option tool_batch_options[] = {
	{ "jobs", 'j', "N", "work on this many records at once (1)", .count = &tool_jobs },
	{ 0 },
};

struct tool_setting tool_setting;

static const struct tool *tool;
static const char *dotenv;
static bool help, version;
static jv own_records; /* from tool_take_records(); not valid until then */

static const struct cli_option common_options[] = {
	{ NULL, 'n', NULL, "do not read records from stdin", .flag = &tool_setting.no_input },
	{ NULL, 'i', NULL, "read records from stdin in any case",
	    .flag = &tool_setting.force_input },
	{ "jq", 0, "FILTER", "print each record through a jq filter",
	    .string = &tool_setting.filter },
	{ NULL, 'o', "FILE", "write FILE atomically, and only on success",
	    .string = &tool_setting.output_path },
	{ "dotenv", 0, "FILE", "take keys and model settings from FILE", .string = &dotenv },
	{ "help", 'h', NULL, "show this help", .flag = &help },
	{ "version", 0, NULL, "show the version", .flag = &version },
	{ 0 },
};

static int
prepare_process(void)
{
	/* A closed standard stream must not become one of our files. */
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			return -1;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	interrupt_start(output_abandon);
	return 0;
}

static int
describe(const struct cli_option *const *tables)
{
	BUF_AUTO struct buf text = { 0 };
	struct error err;

	if (help) {
		buf_format(&text, "usage: %s [OPTION...]%s%s\n%s\n\n", tool->name,
		    tool->operands ? " " : "", tool->operands ? tool->operands : "", tool->summary);
		cli_help(&text, tables);
		buf_format(&text, "\nSee %s(1), and sbx(7) for whole pipelines.\n", tool->name);
	} else {
		buf_format(&text, "%s %s\n", tool->name, SBX_VERSION);
	}
	return output_write(text.data, text.len, &err) < 0 ? STATUS_FAILED : 0;
}

static int
check_common_options(struct error *err)
{
	if (tool_operands.count && !tool->operands)
		return fail(
		    err, "usage", "unexpected operand '%.200s'; see --help", tool_operands.at[0]);
	if (tool_setting.no_input && tool_setting.force_input)
		return fail(err, "usage", "-n and -i contradict each other; give one");
	if (tool_raw && tool_setting.filter)
		return fail(err, "usage", "--raw prints no record for --jq to filter; give one");
	if (tool_answers && (tool_raw || tool_setting.filter))
		return fail(err, "usage", "give only one of --answer, --patch and --jq");
	if (tool_jobs > MAX_POOL_JOBS)
		return fail(err, "usage", "-j cannot pass %d", MAX_POOL_JOBS);
	if (tool_raw && tool_jobs > 1)
		return fail(err, "usage",
		    "under --raw the outputs of -j would be mixed; use --jq .result.stdout");
	return 0;
}

static int
start(const struct service *const *clouds, struct error *err)
{
	if (tool_setting.no_input)
		tool_skip_input("-n");
	if (check_common_options(err) < 0 || (dotenv && dotenv_load(dotenv, clouds, err) < 0) ||
	    (tool_setting.filter && filter_compile(tool_setting.filter, err) < 0) ||
	    (tool_setting.output_path && output_open(tool_setting.output_path, err) < 0))
		return -1;
	return tool->start ? tool->start(err) : 0;
}

void
tool_take_records(jv records)
{
	own_records = jv_copy(records);
}

int
tool_main(const struct tool *described, const struct service *const *clouds, int argc, char **argv)
{
	const struct cli_option *tables[COUNT(tool->options) + 2] = { 0 };
	size_t count = 0;
	struct error err;

	tool_setting.tool = tool = described;
	say_name = tool->name;
	if (prepare_process() < 0)
		return STATUS_FAILED;
	for (; count < COUNT(tool->options) && tool->options[count]; count++)
		tables[count] = tool->options[count];
	tables[count] = common_options;
	if (argc > 0 && cli_parse(argv, tables, tool->runs_command, &tool_operands, &err) < 0)
		return tool_fail(&err);
	if (help || version)
		return describe(tables);
	if (start(clouds, &err) < 0)
		return tool_fail(&err);
	return json_is(own_records, JSON_ARRAY) ? tool_run_on(own_records) : tool_run();
}
