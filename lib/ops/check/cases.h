/*
 * The parts of check_cases(), which sbx-cases(7) describes:
 *
 *     cases.c            finds the cases and their limits, and runs them in order
 *     cases-box.c        builds the program, and gives each case a sandbox that is as new
 *     cases-run.c        runs one case
 *     cases-checker.c    lets the user's --checker judge an output
 *     cases-summary.c    says what went wrong
 */
#pragma once
#include "check/cases.h"
#include "check/compare.h"
#include "ops/check/check.h"

enum case_status {
	CASE_SKIPPED,
	CASE_PASSED,
	CASE_WRONG_ANSWER,
	CASE_TIMEOUT,
	CASE_OUT_OF_MEMORY,
	CASE_CRASHED
};

/* What is the same for all cases of a record. */
struct case_rules {
	struct compare_rule compare;
	long long cpu_ms, timeout_ms;
	jv job; /* a record whose "exec" runs the program */
};

/* cases-box.c: it works on check->program, which it may replace. */
struct case_box {
	struct check *check;
	bool serves_many; /* More than one case may run, so the sandbox may have to be restored. */
	int build;        /* a file with the build directory as a tree's stream, or -1 */
	long long made_at;
	enum { BOX_NEW, BOX_AS_NEW, BOX_USED } state;
	bool watched;
	struct buf fingerprint; /* what share/guest/reset.sh printed before the first case */
};
#define CASE_BOX_AUTO __attribute__((cleanup(case_box_release)))
/* Returns what check_build() does. */
int case_box_build(struct case_box *, jv *run, struct error *err);
/* Makes the sandbox ready for a case that may last this long. */
int case_box_prepare(struct case_box *, bool hidden, long long timeout_ms, struct error *err);
void case_box_release(struct case_box *);
/* Whether a sandbox that was made at this time could expire during a run of this length. */
bool case_box_may_expire(long long made_at, long long timeout_ms);
/* Opens a temporary file that has no name. */
int case_scratch_file(struct error *err);

/* cases-checker.c */
struct checker {
	struct check *check;
	struct check_box box;
	long long made_at;
};
/* Removes the files that the checker's line names from the program's sandbox. */
int checker_withhold_files(struct check *check, struct error *err);
/* Judges the output in this file.  Returns 1, or 0 after adding the checker's message, or -1. */
int checker_accepts(
    struct checker *, const struct test_case *, int output, struct buf *message, struct error *err);

/* cases-run.c */
#define CASE_SHOWN 700 /* The summary quotes so many bytes of each text. */
struct case_run {
	enum case_status status;
	struct sbx_outcome outcome;
	jv result;          /* as sbx-exec gives it */
	struct buf output;  /* its start */
	struct buf finding; /* why the answer is wrong */
};
#define CASE_RUN_AUTO __attribute__((cleanup(case_run_release)))
int case_run(struct case_box *, struct checker *, const struct case_rules *,
    const struct test_case *, struct case_run *, struct error *err);
void case_run_release(struct case_run *);

/* cases-summary.c: appends all that the model may learn of a visible case that has failed. */
void case_describe(struct buf *summary, const struct case_rules *, const struct test_case *,
    size_t number, const struct case_run *);
