/*
 * Extends a lifetime at a service that can only add time.  The service may not show what it has
 * added, so such a deadline is noted in SBX_CACHE_DIR/deadline-v1/ID, as {unix_ms}.
 */
#include <sys/param.h>

#include "base/os.h"
#include "base/text.h"
#include "config/paths.h"
#include "remote/provider.h"
#include "remote/store.h"

#define LEAST_MS 1000 /* that can be added */
#define SLACK_MS 2000 /* allows for clocks that differ */

static long long
noted_deadline(int notes, const char *id)
{
	JSON_AUTO jv note = store_read(notes, id);

	return (long long)json_number(note, "unix_ms");
}

/* Also removes the notes of sandboxes that have expired. */
static void
note_deadline(int notes, const char *id, long long deadline)
{
	JSON_AUTO jv ids = jv_array(), note = json_object("unix_ms", json_count(deadline));
	struct error err;

	directory_names(notes, &ids);
	JSON_EACH (each, ids)
		if (noted_deadline(notes, json_string(each.value, "")) < unix_ms())
			store_remove(notes, json_string(each.value, ""));
	if (store_write(notes, id, note, &err) < 0)
		say("warning: cannot note the new deadline in SBX_CACHE_DIR, so extending '%s' "
		    "again would add this time twice",
		    id);
}

/* Returns the deadline that the service shows, 0 if it shows none, or -1. */
static long long
shown_deadline(struct cloud *cloud, const char *id, struct error *err)
{
	JSON_AUTO jv machine = jv_null();

	return machine_get(cloud, id, &machine, err) < 0
	    ? -1
	    : (long long)(json_number(machine, "expires") * 1000);
}

/* Returns the deadline as soon as it differs from `before`, or else after wait_ms. */
static long long
watch_deadline(
    struct cloud *cloud, const char *id, long long before, long long wait_ms, struct error *err)
{
	long long until = now_ms() + wait_ms, shown;

	do
		shown = api_back_off(cloud, 3, err) < 0 ? -1 : shown_deadline(cloud, id, err);
	while (shown == before && now_ms() < until);
	return shown;
}

int
machine_lengthen(
    struct cloud *cloud, const char *id, long long ttl_ms, time_adder *add, struct error *err)
{
	AUTO_FREE char *path = NULL;
	struct error failure;
	FD_AUTO int notes = open_cache_directory("deadline-v1", &path, &failure);
	long long wanted = unix_ms() + ttl_ms, shown = shown_deadline(cloud, id, err);

	for (int failures = 1; shown >= 0; failures++) {
		long long before = shown, noted = noted_deadline(notes, id),
		          more = wanted - MAX(shown, noted);

		if (!shown || more < -SLACK_MS)
			return fail(err, "unsupported",
			    "%s cannot shorten a lifetime, and this sandbox has longer left; "
			    "give a larger --ttl, or end it with sbx-delete",
			    cloud->name);
		if (more < LEAST_MS)
			return 0;
		if (add(cloud, id, more, true, err) == 0) {
			if (shown_deadline(cloud, id, &failure) <= before)
				note_deadline(notes, id, wanted);
			return 0;
		}
		if (!cloud->last.unsure || failures == MAX_FAILURES)
			return -1;

		bool ongoing = cloud->last.ongoing;

		failure = *err;
		shown = watch_deadline(cloud, id, before, ongoing ? io_timeout_ms() : 0, err);
		if (shown != before)
			continue;
		/* The request is known to be lost only if a small one does move the deadline. */
		if (add(cloud, id, LEAST_MS, false, err) < 0)
			return -1;
		if ((shown = shown_deadline(cloud, id, err)) == before) {
			note_deadline(notes, id, wanted);
			return fail(err, failure.code,
			    "%s does not show whether it added the time, so it is not asked again: %s",
			    cloud->name, failure.message);
		}
		/* A request that may still be in progress is not sent again. */
		if (ongoing) {
			*err = failure;
			return -1;
		}
	}
	return -1;
}
