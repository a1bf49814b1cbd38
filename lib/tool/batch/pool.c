#include "tool/batch/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "record/input.h"
#include "tool/batch/progress.h"

/*
 * Finished records are buffered to preserve input order.  While the buffer is full, no new record
 * starts.
 */
#define ROOM_PER_JOB (2 << 20)

struct item {
	STAILQ_ENTRY(item) link;
	jv record;
	struct error *unread;
	long long number;
	size_t weight;
	int status;
	bool done;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t may_read = PTHREAD_COND_INITIALIZER, may_work = PTHREAD_COND_INITIALIZER,
                      may_print = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, item) items = STAILQ_HEAD_INITIALIZER(items);
static struct item *unclaimed; /* the first item that no worker has taken */
static size_t room, unclaimed_weight, done_weight;
static int jobs, workers, busy;
static bool read_to_end, stopping, starved;
static void (*preview)(const jv *record);
static struct error start_failure;
static const struct pool_steps *steps;

/* Estimates the memory that the value takes. */
static size_t
weigh(jv value)
{
	size_t weight = json_is(value, JSON_STRING) ? 64 + json_length(value) : 64;

	JSON_EACH (each, value)
		weight += weigh(each.value);
	JSON_EACH_KEY (each, value)
		weight += 64 + weigh(each.value);
	return weight;
}

static struct item *
claim(void)
{
	while (!unclaimed || done_weight >= room || stopping || interrupt_pending())
		pthread_cond_wait(&may_work, &lock);

	struct item *item = unclaimed;

	unclaimed = STAILQ_NEXT(item, link);
	unclaimed_weight -= item->weight;
	busy++;
	pthread_cond_signal(&may_read);
	return item;
}

static void
work_for_ever(void)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		struct item *item = claim();

		pthread_mutex_unlock(&lock);
		item->status = steps->work(&item->record, item->number, item->unread);
		item->weight = weigh(item->record);
		pthread_mutex_lock(&lock);
		progress_count(item->record);
		item->done = true;
		done_weight += item->weight;
		busy--;
		if (item == STAILQ_FIRST(&items) || !busy)
			pthread_cond_signal(&may_print);
	}
}

static int
add_item(jv record, long long number, const struct error *unread)
{
	if (workers < jobs && interrupt_start_thread(work_for_ever) == 0)
		workers++;
	if (!workers)
		return fail(&start_failure, "io_error", "cannot start a thread: %m");

	struct item *item = xrealloc(NULL, sizeof *item);

	*item = (struct item){ .record = record, .number = number, .weight = weigh(record) };
	if (unread)
		*(item->unread = xrealloc(NULL, sizeof *unread)) = *unread;
	STAILQ_INSERT_TAIL(&items, item, link);
	unclaimed = unclaimed ? unclaimed : item;
	unclaimed_weight += item->weight;
	pthread_cond_signal(&may_work);
	return 0;
}

void
pool_preview(void (*given)(const jv *record))
{
	preview = given;
}

void
pool_set_starved(bool is_starved)
{
	pthread_mutex_lock(&lock);
	starved = is_starved;
	pthread_cond_signal(&may_read);
	pthread_mutex_unlock(&lock);
}

/* The reader runs far ahead only for a preview, or to estimate the time that is left. */
static bool
has_read_enough(void)
{
	return unclaimed && !starved &&
	    (!(preview || progress_shows()) || unclaimed_weight >= room);
}

static void
read_input(void)
{
	INPUT_AUTO struct input input = { .fd = STDIN_FILENO };

	for (long long number = 1; !read_to_end; number++) {
		jv record = jv_null();
		struct error err;
		int got = input_next(&input, &record, &err);

		if (preview && got >= 0)
			preview(got ? &record : NULL);
		pthread_mutex_lock(&lock);
		read_to_end =
		    got == 0 || add_item(json_take(&record), number, got < 0 ? &err : NULL) < 0;
		json_release(&record);
		progress_expect(number - read_to_end, read_to_end ? 1 : input_fraction(&input));
		if (read_to_end)
			pthread_cond_signal(&may_print);
		while (!read_to_end && has_read_enough())
			pthread_cond_wait(&may_read, &lock);
		pthread_mutex_unlock(&lock);
	}
}

/* Waits for the first item to be done.  Returns NULL at the end of the batch. */
static struct item *
await_first(void)
{
	for (;;) {
		struct item *first = STAILQ_FIRST(&items);
		long long soon = now_ms() + 200;

		if (first && first->done)
			return first;
		if (!busy && (stopping || interrupt_pending() || (read_to_end && !first)))
			return NULL;
		progress_draw();
		pthread_cond_clockwait(&may_print, &lock, CLOCK_MONOTONIC,
		    &(struct timespec){ soon / 1000, soon % 1000 * 1000000 });
	}
}

int
pool_run(int given_jobs, const struct pool_steps *given_steps, struct error *err)
{
	jobs = given_jobs, steps = given_steps, room = (size_t)jobs * ROOM_PER_JOB;
	if (jobs > 1)
		raise_file_limit();
	progress_start();
	if (interrupt_start_thread(read_input) < 0)
		return fail(err, "io_error", "cannot start a thread: %m");
	pthread_mutex_lock(&lock);
	for (struct item *item; (item = await_first()); free(item)) {
		STAILQ_REMOVE_HEAD(&items, link);
		progress_draw();
		pthread_mutex_unlock(&lock);
		progress_make_way();

		bool going_on = steps->print(&item->record, item->status) && !stopping;

		json_release(&item->record);
		free(item->unread);
		pthread_mutex_lock(&lock);
		stopping = !going_on;
		if (done_weight >= room)
			pthread_cond_broadcast(&may_work);
		done_weight -= item->weight;
	}
	progress_end();
	/* We keep the lock, so that the other threads stay blocked until we exit. */
	if (!read_to_end || !*start_failure.code)
		return 0;
	*err = start_failure;
	return -1;
}
