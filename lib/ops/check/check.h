/*
 * Checks a record's program, as sbx-check(1) describes.  A check has a visible part, which is a
 * command, a suite or cases, and may have hidden parts.  Each part ends in check_conclude().
 */
#pragma once
#include <limits.h>

#include "lang/commands.h"
#include "ops/ops.h"

struct check_flags {
	struct sbx_exec_flags exec; /* Its line is --check. */
	const char *tests, *cases, *compare, *checker, *language, *file;
	struct strvec puts, hidden, outputs;
	long long cpu_ms;
	const char *staged;
	bool baseline, reuse, stage, together, fail_fast;
	/* check_prepare() fills in the rest. */
	struct strvec hidden_cases, hidden_suites;
	struct strvec hidden_copies; /* the paths within --tests that may give a hidden test away */
	struct strvec checker_puts;  /* the --put paths, also those that lie among the cases */
	bool exposed; /* Every sandbox can read the tests or the answers, as through a --mount. */
};

struct check_box {
	struct sbx box;
	char workdir[NAME_MAX + 1]; /* It is empty for the sandbox of --reuse. */
	bool live;
	bool own; /* We made it and will delete it.  It is false for the sandbox of --reuse. */
};

enum check_kind { CHECK_NONE, CHECK_COMMAND, CHECK_SUITE, CHECK_CASES };

/* The check of one record. */
struct check {
	const struct check_flags *flags;
	jv *record;
	enum check_kind kind; /* of the visible part */
	struct language language;
	const char *file; /* the program's, or NULL if the record names none */
	/* Holds the program's files and no test or answer.  It is open before any part begins. */
	struct check_box program;
	bool is_patch; /* The record changes a project, in which any file may be the program. */
	bool apart;    /* This has been true of every part so far. */
};

/* prepare.c: validates the flags once, and keeps the tests and the answers out of every --put. */
int check_prepare(struct check_flags *flags, struct error *err);
/* Returns the path that a host's suite has in a sandbox.  The caller frees it. */
char *check_place_of(const char *host_path);

/* check.c */
/* Sets "result" and "verdict".  Returns 0 for finish, 1 for retry, or -1. */
int check_record(const struct check_flags *flags, jv *record, struct error *err);
/* Only copies the repository into the record's sandbox, and sets "written". */
int check_stage(jv *record, struct error *err);
/*
 * Stores the result of a part, and takes ownership of it.  The summary becomes the verdict's
 * explanation.  If it is NULL, the verdict tells how the command ended.
 */
void check_conclude(struct check *check, jv result, bool passed, bool apart, const char *summary);

/* boxes.c */
/* Only a sandbox for the program gets the record's packages. */
enum check_role { FOR_PROGRAM, FOR_JUDGING };
/* Creates a sandbox from sbx-create's flags, with none of the record's files. */
int check_box_create(struct check *check, struct check_box *box, enum check_role, struct error *);
/* Returns whether the sandbox is known to hold nothing of an earlier check. */
bool check_box_is_clean(const struct check *check, const struct check_box *box);
/* Puts the record's files and the --put paths, without any test or answer. */
int check_box_fill(struct check *check, struct check_box *box, struct error *err);
/* Creates a sandbox for the program, with its packages, and fills it. */
int check_box_open(struct check *check, struct check_box *box, struct error *err);
/* Deletes the sandbox if it is ours. */
void check_box_close(struct check_box *box);
#define CHECK_BOX_AUTO __attribute__((cleanup(check_box_close)))
/*
 * Returns a record for sbx_exec() that runs this command, with no input, under the variables and
 * the timeout of the record that is being checked.
 */
jv check_job(const struct check *check, jv command);
/* Runs such a job, and sets *result.  A timeout of 0 leaves the user's. */
int check_run(struct check *check, struct check_box *box, jv command, long long timeout_ms,
    jv *result, struct error *err);

/* build.c */
/*
 * Builds the program in this sandbox, and sets *run to the command that runs it.  Returns 0, or 1
 * after concluding that the build has failed, or -1.
 */
int check_build(struct check *check, struct check_box *box, jv *run, struct error *err);
bool check_has_build(const struct check *check);
/* Fails with unsupported if this result is that of a compiler or interpreter that is missing. */
int check_require_program(struct check *check, struct check_box *box, jv result, struct error *err);

/* cases.c: runs the visible cases if the kind is CHECK_CASES, and then flags->hidden_cases. */
int check_cases(struct check *check, struct error *err);
/* Finds the mistakes in the options for cases and in their directories, before any record. */
int check_validate_cases(const struct check_flags *flags, struct error *err);

/* suite.c: runs the host's suite at this path, or the record's own if the path is NULL. */
int check_suite(struct check *check, const char *host_path, bool hidden, struct error *err);

/* regressions.c: follows the run of a project's suite.  Under --baseline it notes what has passed.
 */
int check_regressions(struct check *check, const char *suite, struct error *err);
