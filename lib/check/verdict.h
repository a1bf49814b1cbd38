/* The verdict that follows from a run alone, without asking a model. */
#pragma once
#include "record/record.h"

/* Returns a value for the record's "verdict". */
jv verdict_make(bool finish, const char *explanation);
/* Returns whether the record's edits undo each other.  No run makes up for that. */
bool verdict_patch_is_empty(jv record);
/* Returns finish if the run passed, and otherwise a retry that says what went wrong. */
jv verdict_of_run(jv record);
/* Says how the run ended, as in "exited with status 1".  The caller frees the text. */
char *run_ending(jv result);
/* Returns the last line of the run's stderr that is not blank.  The caller frees it. */
char *run_last_line(jv result);
