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
	/*
	 * Runs on a worker thread.  Numbers start at 1.  unread is input_next()'s error, or NULL.
	 */
	int (*work)(jv *record, long long number, const struct error *unread);
	/*
	 * Runs on the calling thread.  Returning false ends the batch after the records under way.
	 */
	bool (*print)(jv *record, int status);
};

/* Reads stdin.  Call it only once in a process.  Returns -1 if no thread could start. */
int pool_run(int jobs, const struct pool_steps *steps, struct error *err);

/*
 * Has the reader run ahead of the work, as far as its buffer allows, and call `preview` with each
 * record as it is read, and with NULL at the end.
 */
void pool_preview(void (*preview)(const jv *record));
/* While the work cannot go on without later records, the reader ignores the size of its buffer. */
void pool_set_starved(bool is_starved);
