#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "record/record.h"

jv
record_file_entry(const char *path, const struct buf *bytes, int mode)
{
	const char *data = buf_string(bytes);
	bool is_text = text_valid_len(data, strlen(data)) == bytes->len;
	AUTO_FREE char *octal = xformat("%03o", mode);

	return json_object("path", json_text(path), is_text ? "text" : "base64",
	    is_text ? json_bytes(data, bytes->len) : json_base64(data, bytes->len), "mode",
	    json_text(octal));
}

bool
record_file_exists(jv entry)
{
	return json_has(entry, "text") || json_has(entry, "base64");
}

int
record_file_bytes(jv entry, struct buf *bytes, struct error *err)
{
	jv text = json_at(entry, "text");

	buf_add(bytes, json_string(text, ""), json_length(text));
	if (json_has(entry, "base64") && base64_decode(bytes, json_string(entry, "base64")) < 0)
		return fail(err, "invalid_record", "the 'base64' of '%.800s' is malformed",
		    json_string(entry, "path"));
	return 0;
}

int
record_file_mode(jv entry, int fallback)
{
	return json_has(entry, "mode") ? (int)strtol(json_string(entry, "mode"), NULL, 8)
	                               : fallback;
}

jv
record_files_by_path(jv entries)
{
	jv by_path = jv_object();

	JSON_EACH (entry, entries)
		json_set(&by_path, json_string(entry.value, "path"), jv_copy(entry.value));
	return by_path;
}

jv
record_file_text(jv record, const char *path)
{
	JSON_EACH (file, json_at(record, "files"))
		if (*path && strcmp(json_string(file.value, "path"), path) == 0 &&
		    json_is(json_at(file.value, "text"), JSON_STRING))
			return json_at(file.value, "text");
	return jv_null();
}

static jv
files_without(jv record, const char *path)
{
	jv files = jv_array();

	JSON_EACH (each, json_at(record, "files"))
		if (strcmp(json_string(each.value, "path"), path) != 0)
			json_push(&files, jv_copy(each.value));
	return files;
}

void
record_set_file(jv *record, const char *path, const struct buf *text)
{
	jv files = files_without(*record, path);

	json_push(&files,
	    json_object("path", json_text(path), "text", json_bytes(text->data, text->len)));
	json_set(record, "files", files);
}

void
record_remove_file(jv *record, const char *path)
{
	json_set(record, "files", files_without(*record, path));
}

bool
record_file_is_test(jv record, const char *path)
{
	const char *suite = json_string(record, "sbx_tests.file");

	return *suite && text_starts(path, suite) && strchr("/", path[strlen(suite)]);
}

bool
record_file_is_checked(jv record, const char *path)
{
	return strcmp(path, json_string(record, "solution.file")) == 0 ||
	    record_file_is_test(record, path) || text_starts(path, RECORD_RUNNERS);
}
