/*
 * Works on several records at once, and hands them back in the input's order.
 *
 *     reader thread --> [ done  done  busy  done  busy  unclaimed ] --> calling thread prints
 *                                       `-----------`-- worker threads
 *
 * A jv is not safe to share, so a record belongs to one thread at a time.
 */
#pragma once
#include "json/json.h"

#define MAX_POOL_JOBS 1024

struct pool_steps {
	/* On any thread.  The first record has the number 1.  unread is input_next()'s failure, or
	 * NULL. */
	int (*work)(jv *record, long long number, const struct error *unread);
	/* On the calling thread.  False ends the batch, once the records under way are printed. */
	bool (*print)(jv *record, int status);
};

/* Reads stdin, once in a process.  Returns -1 if no thread could start. */
int pool_run(int jobs, const struct pool_steps *steps, struct error *err);
