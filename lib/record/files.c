#include <string.h>

#include "base/text.h"
#include "record/record.h"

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
