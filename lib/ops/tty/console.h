/*
 * The user's own terminal, while a guest's is shown on it.  It is put back as it was whenever this
 * process ends or stops, except by the two signals that cannot be caught.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <termios.h>

/* Keys come from `input`, which need not be a terminal.  Output goes to stdout. */
void console_open(int input);
void console_close(void);

/* Returns 24 by 80 if neither end is a terminal that knows its size. */
struct winsize console_size(void);
/* Returns the key that deletes, or 0. */
cc_t console_erase_key(void);

/* Puts the terminal in raw mode.  Returns false while it belongs to another job of the shell. */
bool console_take(void);
/* After a stop, the shell may have changed the terminal, so console_take() must start over. */
void console_forget(void);
/* Stops this process, or its whole job as Ctrl-Z would, and returns when it is continued. */
void console_suspend(bool whole_job);
/* Notes what the guest's output does to the terminal. */
void console_follow(const char *output, size_t len);
