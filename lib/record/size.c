#include <string.h>
#include <sys/param.h>

#include "record/limits.h"

#define RESERVE (256 << 10) /* for a verdict, an error and the like */
#define LONGEST_DOUBLE 24
#define SMALL_KEY (64 << 10)
#define ALL_SMALL_KEYS (512 << 10) /* no text this short can pass the limit on memory */

/*
 * A size estimate that avoids printing, which is slow and can take six times the record's memory.
 */
struct extent {
	size_t least; /* bytes of its text, if each number had one digit */
	size_t numbers;
};

static void
measure(jv value, struct extent *extent)
{
	jv_kind kind = jv_get_kind(value);

	if (kind == JV_KIND_STRING) {
		extent->least += 2 + json_escaped_size(jv_string_value(value), json_length(value));
	} else if (kind == JV_KIND_NUMBER) {
		extent->numbers++;
		extent->least++;
	} else if (kind == JV_KIND_ARRAY) {
		extent->least += json_length(value) ? 1 + json_length(value) : 2;
		JSON_EACH (each, value)
			measure(each.value, extent);
	} else if (kind == JV_KIND_OBJECT) {
		size_t before = ++extent->least;

		JSON_EACH_KEY (each, value) {
			extent->least += 4 + json_escaped_size(each.key, strlen(each.key));
			measure(each.value, extent);
		}
		extent->least += extent->least == before;
	} else {
		extent->least += strlen(kind == JV_KIND_FALSE ? "false" : "null");
	}
}

static struct extent
extent_of(jv value)
{
	struct extent extent = { 0 };

	measure(value, &extent);
	return extent;
}

/* Returns the size of the value's text.  Above the limit, the result is not exact. */
static size_t
size_up_to(jv value, size_t limit)
{
	BUF_AUTO struct buf text = { 0 };

	if (extent_of(value).least > limit)
		return limit + 1;
	json_dump(&text, value);
	return text.len;
}

size_t
record_room(jv record, size_t wanted)
{
	struct extent extent = extent_of(record);

	if (extent.least + extent.numbers * LONGEST_DOUBLE + wanted <= RECORD_LIMIT - RESERVE)
		return wanted;

	size_t size = extent.numbers ? size_up_to(record, RECORD_LIMIT) : extent.least;
	size_t left = RECORD_LIMIT - MIN(size, RECORD_LIMIT);

	/* A record that is nearly full can still take a short result. */
	return MIN(wanted, left - MIN(RESERVE, left / 2));
}

int
record_dump(struct buf *out, jv record, struct error *err)
{
	__attribute__((cleanup(record_scan_release))) struct record_scan scan = { 0 };
	size_t start = out->len;

	if (extent_of(record).least > RECORD_LIMIT)
		return record_refuse(RECORD_TOO_LONG, err);
	json_dump_line(out, record);
	if (out->len - start > ALL_SMALL_KEYS)
		record_scan(&scan, out->data + start, out->len - start);
	if (!scan.excess)
		return 0;
	buf_resize(out, start);
	return record_refuse(scan.excess, err);
}

void
record_keep_small_keys(jv *record, struct buf *removed)
{
	JSON_AUTO jv whole = json_take(record);
	size_t room = ALL_SMALL_KEYS - 3 * SMALL_KEY;

	*record = jv_object();
	JSON_EACH_KEY (each, whole) {
		bool vital = strcmp(each.key, "sandbox") == 0 || strcmp(each.key, "error") == 0;
		size_t limit = vital ? SMALL_KEY : MIN(room, SMALL_KEY);
		size_t size = 4 + json_escaped_size(each.key, strlen(each.key)) +
		    size_up_to(each.value, limit);

		if (size <= limit) {
			json_set(record, each.key, jv_copy(each.value));
			room -= vital ? 0 : size;
		} else if (removed->len < 200) {
			buf_format(removed, "%s'%.50s'", removed->len ? ", " : "", each.key);
		}
	}
}
