/*
 * What every tool shares: the common flags, the loop over records, and how errors and statuses
 * are reported.  A tool fills in a struct tool and returns tool_main().
 */
#pragma once
#include "config/service.h"
#include "tool/cli.h"
#include "json/json.h"

struct tool {
	const char *name;
	const char *operands; /* as the usage line shows them; NULL if it takes none */
	const char *summary;
	const struct cli_option *options[6];
	bool runs_command; /* the first operand ends the options */
	bool sees_errors;  /* work also gets the records that carry an error */
	enum { EMPTY_FAILS, EMPTY_IS_ONE_RECORD, EMPTY_IS_DONE } empty_input;
	/* Checks the parsed options, and prepares what all records share.  May be NULL. */
	int (*start)(struct error *err);
	/* Changes the record, and returns its exit status or -1. */
	int (*work)(jv *record, struct error *err);
	/* Runs after successful work, and can undo it if the record could not be printed. */
	void (*after_output)(jv *record, bool printed);
};

extern struct strvec tool_operands;
/* Point a --raw option here: records are then not printed, and work calls output_write(). */
extern bool tool_raw;
/* Point an --answer option here: records are then printed as text, in place of a --jq filter. */
extern bool tool_answers;
/* -j, for a tool whose work can run on several threads.  tool_jobs is 0 without it. */
extern const struct cli_option tool_batch_options[];
extern long long tool_jobs;
extern _Thread_local long long tool_record_number; /* under -j, from 1 */

/*
 * Parses the command line, works on each record, and returns the exit status.  Pass cloud_services
 * from ops/registry.h as clouds, so that --dotenv knows their variables.
 */
int tool_main(const struct tool *tool, const struct service *const *clouds, int argc, char **argv);
/* Leaves stdin unread unless -i was given.  `because` names the argument that is the reason. */
void tool_skip_input(const char *because);
bool tool_reads_input(void);
/* Whether input that was directed at this very tool lies unread.  If so, sets its first byte. */
bool tool_ignored_input(char *first);
/* Returns false under --raw and --jq, whose output has no limit on its size. */
bool tool_prints_records(void);
/* Called from start, this makes the tool work on the array's records instead of stdin. */
void tool_take_records(jv records);
/* Whether the record would be passed to the tool's work(). */
bool tool_can_work_on(jv record);
