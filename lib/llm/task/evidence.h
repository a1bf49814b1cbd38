/* What a record says about the task and the last attempt, as values for a prompt. */
#pragma once
#include "record/record.h"

/* Returns task, program, command, ending, stdout and stderr.  Long texts are clipped. */
jv evidence_values(jv record, int shrink_level);
/* Sets key to the text, clipped to limit bytes and without its final newline. */
void evidence_set(jv *values, const char *key, const char *text, size_t len, size_t limit);
/* Appends a command, which is a string or a list of words, as one would type it. */
void evidence_command(struct buf *out, jv command);
/* Appends "- PATH (N bytes)" for each item, but not for the path `except` or those in *seen. */
void evidence_files(struct buf *out, jv items, const char *except, jv *seen);
/* Appends the first lines of that entry of the record's "files", or else of the host's file. */
int evidence_peek(struct buf *out, jv record, const char *path, struct error *err);
/*
 * Sets stdin to the program's input.  check is the user's check, or "".  The input of a check that
 * does not simply run the program's file is left out, because it may be tests that must stay
 * hidden.
 */
void evidence_set_input(
    jv *values, jv record, const char *check, const char *file, int shrink_level);
/* Sets context to the passages of documentation. */
void evidence_set_context(jv *values, jv record, int shrink_level);
