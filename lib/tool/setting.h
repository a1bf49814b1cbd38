/* What tool.c learns at the start, for tool-records.c. */
#pragma once
#include "tool/tool.h"

extern struct tool_setting {
	const struct tool *tool;
	const char *filter, *output_path;
	const char *skip_reason; /* what keeps us from reading stdin, or NULL */
	bool no_input, force_input;
} tool_setting;
