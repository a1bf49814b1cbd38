/*
 * A tool's output goes to stdout.  With -o it goes to a temporary file, the spool, which replaces
 * the named file on success.
 */
#pragma once
#include "base/buf.h"

int output_open(const char *path, struct error *err);
/* If the spool cannot take the bytes, all output goes to stdout, and output_close() fails. */
int output_write(const char *bytes, size_t len, struct error *err);
/*
 * The same, but control characters are escaped on a terminal.  If the spool cannot take the bytes,
 * this call fails, and a second one writes them to stdout.
 */
int output_text(const char *bytes, size_t len, struct error *err);
/* Moves the spool into place.  If keep is false or the move fails, prints the spool to stdout. */
int output_close(bool keep, struct error *err);
/* Whether stdout's reader has gone, as after `| head`. */
bool output_unread(void);
/* Removes the spool's file.  Safe in a signal handler. */
void output_abandon(void);
