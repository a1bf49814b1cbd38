/*
 * The record's fields, as sbx-record(5) describes them: which types they have, and what "the check"
 * and "passed" mean.  limits.h has the limits on a record's size.
 */
#pragma once
#include "json/json.h"

/* validate.c: a tool validates only the parts that it reads, and passes the rest on as it is. */
/* Fails unless the value is an object of a version that this build can read. */
int record_validate(jv record, struct error *err);
/* Validates the task, and all that describes the last attempt at it. */
int record_validate_attempt(jv record, struct error *err);
/* Validates only the task and the result. */
int record_validate_task(jv record, struct error *err);
int record_validate_exec(jv record, struct error *err);
/* Validates the command at this path, which is a shell line or a list of words. */
int record_validate_command(jv record, const char *path, struct error *err);
/* Fails if the record's own check is a blank line, which every program would pass. */
int record_validate_own_check(jv record, struct error *err);
int record_validate_files(jv record, struct error *err);
int record_validate_originals(jv record, struct error *err);
/* Validates the conversation in "sbx_edit". */
int record_validate_conversation(jv record, struct error *err);
int record_validate_paths(jv record, struct error *err);

/* record.c */
/* Points *id at the id in the record's handle, or fails if it has none. */
int record_sandbox_id(jv record, const char **id, struct error *err);
void record_set_error(jv *record, const char *tool, const struct error *err);
/* Copies the record's error into *err.  Returns false if it has none. */
bool record_get_error(jv record, struct error *err);
long long record_tokens(jv record);
/* Returns the timeout in "exec", the fallback if there is none, or -1 if it is malformed. */
long long record_timeout_ms(jv record, long long fallback);
/* Removes the keys that a run has added, which a new program makes stale. */
void record_drop_run(jv *record);

/* files.c: the entries of "files". */
/* Makes an entry, with "text" if the bytes are UTF-8 without a NUL, and otherwise with "base64". */
jv record_file_entry(const char *path, const struct buf *bytes, int mode);
/* Whether the entry has contents.  An original has none if the file did not exist. */
bool record_file_exists(jv entry);
/* Appends the entry's contents. */
int record_file_bytes(jv entry, struct buf *bytes, struct error *err);
int record_file_mode(jv entry, int fallback);
/* Returns an object that maps the path of each entry in the array to the entry. */
jv record_files_by_path(jv entries);
/* Returns the entry's text, or null. */
jv record_file_text(jv record, const char *path);
/* Adds the entry, in place of any that has this path. */
void record_set_file(jv *record, const char *path, const struct buf *text);
void record_remove_file(jv *record, const char *path);
/* The directory of a suite's runner. */
#define RECORD_RUNNERS ".sbx/"
/* Whether the path is the record's suite, or lies in it. */
bool record_file_is_test(jv record, const char *path);
/* Whether the path is the program, its suite or the suite's runner. */
bool record_file_is_checked(jv record, const char *path);

/* outcome.c */
/* What a result is of: the check, a step before it, a hidden suite, or a model's command. */
enum record_stage {
	STAGE_CHECK,
	STAGE_IMPORTS,
	STAGE_VET,
	STAGE_BUILD,
	STAGE_HIDDEN,
	STAGE_EXPLORE
};
/* Returns the user's own check, which is the command in "exec", or null if there is none. */
jv record_own_check(jv record);
/* Returns the path of the stage's command.  The check is the user's own, or else the program. */
const char *record_command_path(jv record, enum record_stage stage);
/* Stores the result of running that stage, and takes ownership of it. */
void record_set_result(jv *record, enum record_stage stage, jv result);
enum record_stage record_result_stage(jv record);
void result_set_stage(jv *result, enum record_stage stage);
/* Whether the command ran to its end and exited 0. */
bool result_succeeded(jv result);
/* Whether the record's command has succeeded, and nothing else was found wrong with the run. */
bool record_run_passed(jv record);
/* Makes the run a failure for this reason, although its command has succeeded. */
void record_fail_run(jv *record, const char *summary);
/* Whether the check passed before any edit, so that passing it proves little. */
bool record_passed_before(jv record);
/* Sets one key of "sbx_repo.baseline", and takes ownership of the value. */
void record_set_baseline(jv *record, const char *key, jv value);
void record_drop_baseline(jv *record);
/* Appends the exact bytes of the solution's patch. */
void record_add_patch(struct buf *out, jv record);
bool record_verdict_is_finish(jv record);
/* The verdict decides if there is one, and otherwise the run. */
bool record_is_solved(jv record);

/* answer.c: appends the text that sbx-loop prints for a TASK. */
void record_add_answer(struct buf *out, jv record);
