/* What a record says about the task and the last attempt, as values for a prompt. */
#pragma once
#include "json/json.h"

/* Checks the types of all the fields that the llm- tools read. */
int evidence_check(jv record, struct error *err);
/* task, program, command, stdin, ending, stdout and stderr; the long ones clipped. */
jv evidence_values(jv record, int shrink_level);
/* Sets key to the text, clipped to limit bytes and without its final newline. */
void evidence_set(jv *values, const char *key, const char *text, size_t len, size_t limit);
/* The command in the record's "exec", which is the user's check, or null. */
jv evidence_own_check(jv record);
/* A command, given as a string or as words, the way that one would type it. */
void evidence_command(struct buf *out, jv command);
/* How the run ended, as in "exited with status 1".  The caller frees it. */
char *evidence_ending(jv result);
/* A line "- PATH (N bytes)" for each item, leaving out the path `except` and what *seen has. */
void evidence_files(struct buf *out, jv items, const char *except, jv *seen);
/* The first lines of that entry of the record's "files", or else of the host's file. */
int evidence_peek(struct buf *out, jv record, const char *path, struct error *err);
