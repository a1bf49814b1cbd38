/* What tool.c and records.c share. */
#pragma once
#include "tool/tool.h"

extern struct tool_setting {
	const struct tool *tool;
	const char *filter, *output_path;
	const char *skip_reason; /* the argument that stops us from reading stdin, or NULL */
	bool no_input, force_input;
} tool_setting;

/* records.c: each of these returns the exit status. */
/* Works on each record of stdin, or on one empty record. */
int tool_run(void);
int tool_run_on(jv records);
/* Reports a failure that belongs to no record. */
int tool_fail(const struct error *err);
