/* How a tool ends on SIGHUP, SIGINT or SIGTERM: of that signal, with nothing left behind. */
#pragma once
#include <stdbool.h>
#include <stdnoreturn.h>
#include <sys/types.h>

/* Handles the three signals, unless they are ignored.  on_signal must be safe in a handler. */
void interrupt_start(void (*on_signal)(void));
void interrupt_stop(void);
/* A thread that is stopped first.  One thread at a time may call this, up to 1,099 times. */
int interrupt_start_thread(void (*run)(void));
/* This thread's child, or 0.  It gets SIGTERM, and we outlive it, so our caller finds it done. */
void interrupt_pass_to(pid_t child);
/* A child that tidies up when our descriptors close.  We outlive it too. */
void interrupt_wait_for(pid_t helper);
/* What a signal calls to take back the main thread's unfinished work, or NULL. */
void interrupt_undo_with(void (*function)(void *), void *argument);
/*
 * Until interrupt_allow(), a signal only makes the returned descriptor readable.  The tool then has
 * ten seconds, or until a later signal, to print what it has and call interrupt_obey().
 */
int interrupt_defer(void);
void interrupt_allow(void);
/* The signal that was deferred, or 0. */
int interrupt_pending(void);
noreturn void interrupt_obey(int number);
