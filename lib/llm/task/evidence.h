/* What a record says about the task and the last attempt, as values for a prompt. */
#pragma once
#include "record/record.h"

/* task, program, command, stdin, ending, stdout and stderr; the long ones clipped. */
jv evidence_values(jv record, int shrink_level);
/* Sets key to the text, clipped to limit bytes and without its final newline. */
void evidence_set(jv *values, const char *key, const char *text, size_t len, size_t limit);
/* A command, given as a string or as words, the way that one would type it. */
void evidence_command(struct buf *out, jv command);
/* A line "- PATH (N bytes)" for each item, leaving out the path `except` and what *seen has. */
void evidence_files(struct buf *out, jv items, const char *except, jv *seen);
/* The first lines of that entry of the record's "files", or else of the host's file. */
int evidence_peek(struct buf *out, jv record, const char *path, struct error *err);
