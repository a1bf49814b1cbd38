/* The tools that a model can call.  share/mcp/catalog.json has their descriptions and schemas. */
#pragma once
#include "mcp/content.h"
#include "mcp/mcp.h"

/* One call, as its helper sees it. */
struct mcp_job {
	const struct mcp_settings *settings;
	jv handle, arguments;
	struct mcp_content content;
	bool lost; /* the sandbox turned out to have gone */
};

struct mcp_tool {
	const char *name;
	/* Fills in the job's content.  It is NULL for reset_sandbox, which calls.c carries out. */
	int (*run)(struct mcp_job *job, struct error *err);
	enum { MCP_ANY_ORDER, MCP_ONE_AT_A_TIME, MCP_BEFORE_ALL } order;
};

/* The name must be one of the catalog's. */
const struct mcp_tool *mcp_tool_find(const char *name);
/* Runs a public tool on the job's sandbox.  The record becomes the tool's answer. */
int mcp_job_run(
    struct mcp_job *job, const char *tool, const char *option, jv *record, struct error *);
/* Returns a copy of the argument, or null. */
jv mcp_job_argument(const struct mcp_job *job, const char *name);

/* tools-run.c */
int mcp_run_command(struct mcp_job *job, struct error *err);
int mcp_run_python(struct mcp_job *job, struct error *err);
/* tools-files.c */
int mcp_read_file(struct mcp_job *job, struct error *err);
int mcp_write_file(struct mcp_job *job, struct error *err);
int mcp_list_files(struct mcp_job *job, struct error *err);
/* Appends the contents of one of the sandbox's files. */
int mcp_fetch(struct mcp_job *job, const char *path, struct buf *bytes, struct error *err);
/* tools-check.c */
int mcp_check_program(struct mcp_job *job, struct error *err);
