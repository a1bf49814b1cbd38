/*
 * Prints JSON exactly as libjq does.  libjq appends a string one character at a time, which takes
 * longer than all else that a tool does with a large record.
 */
#include <string.h>

#include "json/json.h"

#define OWN_DEPTH 8 /* Deeper values are left to libjq, which limits the recursion. */

static void
dump_string(struct buf *out, jv string)
{
	static const char named[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *start = jv_string_value(string), *end = start + json_length(string);

	buf_add(out, "\"", 1);
	for (const char *at = start; at < end; at++) {
		if ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\' && *at != 0x7f)
			continue;

		const char *name = memchr(named, *at, sizeof named - 1);

		buf_add(out, start, at - start);
		if (name)
			buf_add(out, (char[]){ '\\', letters[name - named] }, 2);
		else
			buf_format(out, "\\u%04x", *at);
		start = at + 1;
	}
	buf_add(out, start, end - start);
	buf_add(out, "\"", 1);
}

static void
dump(struct buf *out, jv value, int depth)
{
	jv_kind kind = jv_get_kind(value);

	if (kind == JV_KIND_STRING) {
		dump_string(out, value);
	} else if (kind == JV_KIND_ARRAY && depth < OWN_DEPTH) {
		buf_add(out, "[", 1);
		JSON_EACH (each, value) {
			buf_add(out, ",", each.index > 0);
			dump(out, each.value, depth + 1);
		}
		buf_add(out, "]", 1);
	} else if (kind == JV_KIND_OBJECT && depth < OWN_DEPTH) {
		size_t count = 0;

		buf_add(out, "{", 1);
		JSON_EACH_KEY (each, value) {
			/* A key may hold a NUL, at which each.key would end. */
			JSON_AUTO jv key = jv_object_iter_key(value, each.index);

			buf_add(out, ",", count++ > 0);
			dump_string(out, key);
			buf_add(out, ":", 1);
			dump(out, each.value, depth + 1);
		}
		buf_add(out, "}", 1);
	} else {
		JSON_AUTO jv text = jv_dump_string(jv_copy(value), 0);

		buf_add(out, jv_string_value(text), json_length(text));
	}
}

void
json_dump(struct buf *out, jv value)
{
	dump(out, value, 0);
}
