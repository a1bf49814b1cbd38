/*
 * What every tool shares: the common flags, the loop over records, and how errors and statuses
 * are reported.  A tool fills in a struct tool, calls tool_start() and returns tool_run().
 */
#pragma once
#include <stdnoreturn.h>

#include "tool/cli.h"
#include "json/json.h"

struct tool {
	const char *name;
	const char *operands; /* as the usage line shows them; NULL if it takes none */
	const char *summary;
	const struct cli_option *options[5];
	bool runs_command; /* the first operand ends the options */
	bool sees_errors;  /* work also gets the records that carry an error */
	enum { EMPTY_FAILS, EMPTY_IS_ONE_RECORD, EMPTY_IS_DONE } empty_input;
	/* Changes the record and gives its exit status, or -1. */
	int (*work)(jv *record, struct error *err);
	/* Follows work that succeeded, to take it back if its record could not be printed. */
	void (*after_output)(jv *record, bool printed);
};

extern struct strvec tool_operands;
/* Point a --raw option here: records are then not printed, and work calls output_write(). */
extern bool tool_raw;
/* -j, for a tool whose work can run on several threads.  tool_jobs is 0 without it. */
extern const struct cli_option tool_batch_options[];
extern long long tool_jobs;
extern _Thread_local long long tool_record_number; /* under -j, from 1 */

/* Parses the command line.  Exits after --help, --version or a mistake. */
void tool_start(const struct tool *tool, int argc, char **argv);
/* Leaves stdin alone unless -i was given; because names what on the command line asks for that. */
void tool_skip_input(const char *because);
bool tool_reads_input(void);
/* False under --raw and --jq, whose output has no limit on its size. */
bool tool_prints_records(void);
/* Works on each record of stdin, or on one empty record, and gives the exit status. */
int tool_run(void);
/* The same, for the records of an array. */
int tool_run_on(jv records);
/* Whether work would get it. */
bool tool_can_work_on(jv record);
/* As a failure of work does, but without saying it. */
void tool_attach_error(jv *record, const struct error *err);
/* Report a failure that no record is to blame for, and exit. */
noreturn void tool_fail(const struct error *err);
noreturn void tool_refuse(const char *format, ...) PRINTF_LIKE(1);
