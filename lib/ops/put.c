#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "ops/ops.h"
#include "sandbox/upload.h"

#define FILES_NAMED 50 /* of a directory, in its item of "written" */

struct bytes_source {
	struct tree_source source;
	const char *bytes;
	size_t len;
	int mode;
};

static int
feed_bytes(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	const struct bytes_source *file = (struct bytes_source *)source;
	const struct tree_entry entry = { "", TREE_FILE, file->mode, (int64_t)file->len,
		.target = "" };

	if (sink->entry(sink, &entry, err) < 0 ||
	    (file->len && sink->data(sink, file->bytes, file->len, err) < 0))
		return -1;
	return sink->data(sink, "", 0, err);
}

int
sbx_put_bytes(const struct sbx *box, const char *path, const char *bytes, size_t len, int mode,
    struct error *err)
{
	struct bytes_source file = { { feed_bytes }, bytes, len, mode };

	if (sbx_check_path(path, err) < 0)
		return -1;
	if (path[strlen(path) - 1] == '/')
		return fail(
		    err, "invalid_path", "a file's path cannot end in a slash: '%.800s'", path);
	return box_put(box, path, &file.source, err);
}

static int
put_host_path(const struct sbx *box, const char *host_path, const char *to, struct sbx_tally *tally,
    struct error *err)
{
	UPLOAD_AUTO struct upload upload = upload_of(host_path);
	AUTO_FREE char *name = sbx_copy_name(host_path), *path = sbx_join(to, name);
	int status = sbx_check_path(host_path, err);

	if (status == 0)
		status = box_put(box, path, &upload.source, err);
	return sbx_tally_add(tally, upload_item(&upload, path, FILES_NAMED), status, err);
}

static int
check_file(jv file, int index, struct error *err)
{
	static const struct json_field fields[] = { { "path", JSON_NAME }, { "text", JSON_STRING },
		{ "base64", JSON_NAME }, { "mode", JSON_NAME }, { 0 } };
	AUTO_FREE char *what = xformat("files[%d]", index);
	const char *mode = json_string(file, "mode");

	if (json_expect(file, JSON_OBJECT, what, err) < 0 ||
	    json_expect_only(file, fields, what, err) < 0)
		return -1;
	if (!json_has(file, "path") || json_has(file, "text") == json_has(file, "base64"))
		return fail(err, "invalid_record",
		    "'%s' needs 'path', and one of 'text' and 'base64'", what);
	if (json_has(file, "mode") &&
	    (!*mode || strlen(mode) > 4 || mode[strspn(mode, "01234567")]))
		return fail(
		    err, "invalid_record", "'%s.mode' must be octal, such as \"755\"", what);
	return 0;
}

static int
put_file(const struct sbx *box, jv file, const char *to, struct sbx_tally *tally, struct error *err)
{
	const char *given = json_string(file, "path"), *bytes = json_string(file, "text");
	AUTO_FREE char *path = sbx_join(*given ? to : NULL, given);
	int mode = json_has(file, "mode") ? (int)strtol(json_string(file, "mode"), NULL, 8)
	                                  : TREE_ANY_MODE;
	size_t len = json_length(json_at(file, "text"));
	BUF_AUTO struct buf decoded = { 0 };

	if (json_has(file, "base64")) {
		if (base64_decode(&decoded, json_string(file, "base64")) < 0)
			return fail(
			    err, "invalid_record", "the 'base64' of '%.800s' is malformed", given);
		bytes = decoded.data;
		len = decoded.len;
	}

	int status = sbx_put_bytes(box, path, bytes, len, mode, err);

	return sbx_tally_add(tally,
	    json_object("path", json_text(path), "size", json_count((long long)len)), status, err);
}

/* The program, its suite and the suite's runner are what the record shows as checked. */
static bool
is_under_check(jv record, const char *path)
{
	return strcmp(path, json_string(record, "solution.file")) == 0 ||
	    strcmp(path, json_string(record, "sbx_tests.file")) == 0 || text_starts(path, ".sbx/");
}

/*
 * Before Linux 6.13, all files written within one tick of the clock have the same time.  make would
 * then take a binary from the host for up to date, and never build the program.
 */
static void
await_clock_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_REALTIME_COARSE, &start);
	do {
		usleep(500);
		clock_gettime(CLOCK_REALTIME_COARSE, &now);
	} while (now.tv_sec == start.tv_sec && now.tv_nsec == start.tv_nsec);
}

/* The host's paths may have held older files of the same names. */
static int
restore_checked_files(const struct sbx *box, jv record, const char *to, struct error *err)
{
	if (json_has(record, "solution.file"))
		await_clock_tick();
	JSON_EACH (file, json_at(record, "files")) {
		struct sbx_tally again = { .items = jv_array() };
		int status = is_under_check(record, json_string(file.value, "path"))
		    ? put_file(box, file.value, to, &again, err)
		    : 0;

		json_release(&again.items);
		if (status < 0 || again.failures)
			return -1;
	}
	return 0;
}

int
sbx_put(const struct sbx *box, jv *record, const struct strvec *host_paths, const char *to,
    struct error *err)
{
	jv files = json_at(*record, "files");
	int status = 0;

	if (json_has(*record, "files") && json_expect(files, JSON_ARRAY, "files", err) < 0)
		return -1;
	JSON_EACH (file, files)
		if (check_file(file.value, file.index, err) < 0)
			return -1;

	struct sbx_tally tally = { .items = jv_array() };

	JSON_EACH (file, files)
		if (status == 0)
			status = put_file(box, file.value, to, &tally, err);
	for (size_t i = 0; status == 0 && i < host_paths->count; i++)
		status = put_host_path(box, host_paths->at[i], to, &tally, err);
	if (status == 0 && host_paths->count && !tally.failures)
		status = restore_checked_files(box, *record, to, err);
	return sbx_tally_end(&tally, record, "written", status, err);
}
