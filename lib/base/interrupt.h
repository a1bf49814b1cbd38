/* On SIGHUP, SIGINT or SIGTERM, a tool cleans up and then dies of that same signal. */
#pragma once
#include <stdbool.h>
#include <stdnoreturn.h>
#include <sys/types.h>

/* Handles the three signals, unless they are ignored.  on_signal must be safe in a handler. */
void interrupt_start(void (*on_signal)(void));
void interrupt_stop(void);
/*
 * Starts a thread that a signal parks before the cleanup.  Only one thread at a time may call this,
 * and at most 1,099 times in all.
 */
int interrupt_start_thread(void (*run)(void));
/*
 * Registers this thread's child, or 0 for none.  A signal sends the child SIGTERM and waits for it,
 * so the child has ended by the time that the tool exits.
 */
void interrupt_pass_to(pid_t child);
/* Registers a child that cleans up when our descriptors close.  A signal waits for it too. */
void interrupt_wait_for(pid_t helper);
/* Sets the function that a signal calls to undo the main thread's unfinished work, or NULL. */
void interrupt_undo_with(void (*function)(void *), void *argument);
/*
 * Until interrupt_allow(), a signal only makes the returned descriptor readable.  The tool then has
 * ten seconds, or until a later signal, to print what it has and call interrupt_obey().
 */
int interrupt_defer(void);
void interrupt_allow(void);
/* Returns the signal that was deferred, or 0. */
int interrupt_pending(void);
noreturn void interrupt_obey(int number);
