#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "record/limits.h"

/*
 * A parsed value can take 150 times the memory of its text.  These are the bytes that each part
 * costs in the libjq version that needs the most.  An item's cost includes its container's spare
 * room.
 */
enum { OBJECT_COST = 416, ARRAY_COST = 288, STRING_COST = 48, NUMBER_COST = 64, ITEM_COST = 40 };

/* Ordinary data stays below this rate, so only a mass of nearly empty values is refused early. */
#define MEMORY_AT_FIRST (128 << 20)
#define MEMORY_PER_BYTE 48
#define MEMORY_LIMIT (768 << 20)

#define MEMBER_LIMIT (64 << 10)

static void
note_excess(struct record_scan *scan, enum record_excess excess)
{
	scan->excess = scan->excess ? scan->excess : excess;
}

static void
add_to_member(struct record_scan *scan, const char *from, const char *to)
{
	buf_add(&scan->member, from, MIN((size_t)(to - from), MEMBER_LIMIT - scan->member.len));
}

static void
end_member(struct record_scan *scan)
{
	const char *text = buf_string(&scan->member);

	if (text_starts(text + strspn(text, " \t\r\n"), "\"sandbox\"")) {
		buf_resize(&scan->sandbox, 0);
		buf_format(&scan->sandbox, "{%s}", text);
	}
	buf_resize(&scan->member, 0);
}

/* Returns the place after the closing quote, or the end. */
static const char *
pass_string(struct record_scan *scan, const char *at, const char *end)
{
	bool escaped = scan->escaped;

	for (; at < end && (escaped || *at != '"'); at++)
		escaped = !escaped && *at == '\\';
	scan->escaped = escaped;
	scan->in_string = at == end;
	return at + (at < end);
}

/* Takes a byte outside any string, and returns its cost. */
static size_t
take_byte(struct record_scan *scan, char byte)
{
	bool was_number = scan->in_number;

	scan->in_number = (byte >= '0' && byte <= '9') || (was_number && byte == '.');
	switch (byte) {
	case '"':
		scan->in_string = true;
		return STRING_COST;
	case '{':
	case '[':
		if (++scan->depth > NESTING_LIMIT)
			note_excess(scan, RECORD_TOO_DEEP);
		return byte == '{' ? OBJECT_COST : ARRAY_COST;
	case '}':
	case ']':
		scan->closed = --scan->depth <= 0;
		return 0;
	case ',':
		return ITEM_COST;
	default:
		return scan->in_number && !was_number ? NUMBER_COST : 0;
	}
}

size_t
record_scan(struct record_scan *scan, const char *text, size_t len)
{
	const char *at = text, *end = text + len, *member = text;

	while (at < end && !scan->closed) {
		if (scan->in_string) {
			at = pass_string(scan, at, end);
			continue;
		}
		if (scan->depth == 0) {
			member = at + 1;
		} else if (scan->depth == 1 && (*at == ',' || *at == '}')) {
			add_to_member(scan, member, at);
			end_member(scan);
			member = at + 1;
		}
		scan->memory += take_byte(scan, *at++);
		if (scan->memory > MEMORY_AT_FIRST &&
		    scan->memory >
		        MIN(MEMORY_LIMIT,
		            MEMORY_AT_FIRST + MEMORY_PER_BYTE * (scan->size + (at - text))))
			note_excess(scan, RECORD_TOO_DENSE);
	}
	if (scan->depth > 0)
		add_to_member(scan, member, at);
	scan->size += at - text;
	if (scan->size > RECORD_LIMIT)
		note_excess(scan, RECORD_TOO_LONG);
	return at - text;
}

jv
record_scan_salvage(struct record_scan *scan)
{
	jv record = jv_object();

	end_member(scan);
	json_parse(scan->sandbox.data, scan->sandbox.len, &record, NULL);
	return record;
}

void
record_scan_release(struct record_scan *scan)
{
	buf_release(&scan->member);
	buf_release(&scan->sandbox);
	*scan = (struct record_scan){ 0 };
}

int
record_refuse(enum record_excess excess, struct error *err)
{
	if (excess == RECORD_TOO_DEEP)
		return fail(
		    err, "too_large", "the record's nesting passes the limit of %d", NESTING_LIMIT);
	return fail(err, "too_large", "%s; send large files with sbx-put PATH",
	    excess == RECORD_TOO_LONG
	        ? "a record passes the limit of 64 MiB"
	        : "a record has too many values for the limit on memory that sbx-record(5) gives");
}
