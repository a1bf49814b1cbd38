/* sbx-mcp: give an editor or an agent a sandbox, through the Model Context Protocol on stdio. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "mcp/mcp.h"
#include "ops/ops.h"
#include "ops/registry.h"

static struct mcp_settings settings;
static const char *dotenv;
static bool help, version;

/* sbx_create_options without those that need a record, of which there is none here. */
static struct cli_option create_options[64];
static const struct cli_option shared_options[] = {
	{ "env", 0, "K=V", "set a variable for all its commands", .pairs = &sbx_spec.env },
	{ "backend", 'b', "NAME", "where it runs (SBX_BACKEND, or local)",
	    .string = &sbx_backend_flag },
	{ 0 },
};
static const struct cli_option name_options[] = {
	{ "sandbox", 's', "NAME", "name it, so that other tools can use it too",
	    .string = &sbx_flag },
	{ 0 },
};
static const struct cli_option own_options[] = {
	{ "dotenv", 0, "FILE", "take a cloud's keys from FILE", .string = &dotenv },
	{ "help", 'h', NULL, "show this help", .flag = &help },
	{ "version", 0, NULL, "show the version", .flag = &version },
	{ 0 },
};
static const struct cli_option *const tables[] = { create_options, shared_options, name_options,
	own_options, NULL };

static void
choose_create_options(void)
{
	size_t count = 0;

	for (const struct cli_option *option = sbx_create_options; option->help; option++) {
		if (text_starts(option->name, "install") || count == COUNT(create_options) - 1)
			continue;
		create_options[count] = *option;
		if (option->duration_ms == &sbx_spec.ttl_ms)
			create_options[count].help =
			    "end it this long after its last renewal (30m)";
		count++;
	}
}

/* Spells an option that was given as words again, for the tool that carries it out. */
static void
pass_option(const struct cli_option *option, struct strvec *words)
{
	const struct strvec *list = option->list ? option->list : option->pairs;
	const long long *number = option->size ? option->size
	    : option->count                    ? option->count
	                                       : option->number;

	if (option->flag)
		strvec_add(words, xformat("--%s", option->name));
	if (option->string)
		strvec_add(words, xformat("--%s=%s", option->name, *option->string));
	if (option->duration_ms)
		strvec_add(words, xformat("--%s=%lldms", option->name, *option->duration_ms));
	if (number)
		strvec_add(words, xformat("--%s=%lld", option->name, *number));
	for (size_t i = 0; list && i < list->count; i++)
		strvec_add(words, xformat("--%s=%s", option->name, list->at[i]));
}

static void
pass_options(const struct cli_option *table, struct strvec *words)
{
	for (; table->help; table++)
		if (cli_used((struct cli_option[]){ *table, { 0 } }))
			pass_option(table, words);
}

/* A setup and variables are left out, because they may hold secrets. */
static char *
describe_sandbox(void)
{
	struct buf text = { 0 };

	if (sbx_spec.net && strcmp(sbx_spec.net, "open") == 0)
		buf_add_string(&text, "The sandbox has network access.");
	else if (!sbx_spec.allow.count)
		buf_add_string(&text,
		    "The sandbox has no network, so nothing can be downloaded or installed.");
	else
		buf_add_string(&text, "The sandbox can reach only these hosts, by HTTP and HTTPS:");
	for (size_t i = 0; i < sbx_spec.allow.count; i++)
		buf_format(
		    &text, " %s%s", sbx_spec.allow.at[i], i + 1 < sbx_spec.allow.count ? "," : ".");
	if (sbx_spec.mounts.count)
		buf_add_string(&text, " The user shares these paths with it, read-only:");
	for (size_t i = 0; i < sbx_spec.mounts.count; i++) {
		const char *given = sbx_spec.mounts.at[i];
		AUTO_FREE char *real = *given == '/' ? NULL : realpath(given, NULL);

		buf_format(&text, "\n%s", real ? real : given);
	}
	return text.data;
}

static int
serve(const struct strvec *operands, struct error *err)
{
	if (operands->count)
		return fail(
		    err, "usage", "unexpected operand '%.200s'; see --help", operands->at[0]);
	if ((dotenv && dotenv_load(dotenv, cloud_services, err) < 0) || sbx_start(err) < 0 ||
	    sbx_check_create_flags(err) < 0)
		return -1;
	/* The name of a client's file would otherwise mount a toolchain, and run the setup anew. */
	strvec_add(&settings.check_options, "--toolchain=none");
	pass_options(create_options, &settings.check_options);
	pass_options(shared_options, &settings.check_options);
	for (size_t i = 0; i < settings.check_options.count; i++)
		strvec_add(&settings.create_options, settings.check_options.at[i]);
	pass_options(name_options, &settings.create_options);
	settings.ttl_ms = sbx_spec.ttl_ms;
	settings.about_sandbox = describe_sandbox();
	if (isatty(STDIN_FILENO))
		say("waiting for an MCP client; sbx-mcp(1) shows how to configure one");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	interrupt_start(NULL);
	return mcp_serve(&settings, err);
}

static int
print_help(void)
{
	BUF_AUTO struct buf options = { 0 };

	cli_help(&options, tables);
	return printf("usage: sbx-mcp [OPTION...]\n"
	              "Serve a sandbox to an MCP client on stdin and stdout.\n\n"
	              "%s\nSee sbx-mcp(1).\n",
	    options.data);
}

static int
report(const struct error *err)
{
	JSON_AUTO jv record = jv_object();

	say("%s", err->message);
	record_set_error(&record, "sbx-mcp", err);
	json_write_line(STDOUT_FILENO, record);
	return STATUS_FAILED;
}

/* tool_main() would add the options for records, which this tool neither reads nor prints. */
int
main(int argc, char **argv)
{
	STRVEC_AUTO struct strvec operands = { 0 };
	struct error err;

	choose_create_options();

	int status = argc > 0 ? cli_parse(argv, tables, false, &operands, &err) : 0;

	if (status == 0 && (help || version))
		return (help ? print_help() : puts("sbx-mcp " SBX_VERSION)) < 0 ||
		        fflush(stdout) != 0
		    ? STATUS_FAILED
		    : 0;
	if (status == 0 &&
	    (fcntl(STDIN_FILENO, F_GETFD) < 0 || fcntl(STDOUT_FILENO, F_GETFD) < 0 ||
	        (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_WRONLY) < 0)))
		status = fail(&err, "usage", "stdin and stdout must be open");
	if (status == 0 && (status = serve(&operands, &err)) >= 0)
		return status;
	return report(&err);
}
