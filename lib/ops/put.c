#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "ops/ops.h"
#include "sandbox/upload.h"

#define FILES_NAMED 50 /* of a directory, in its item of "written" */

struct strvec sbx_excluded;

const struct cli_option sbx_exclude_options[] = {
	{ "exclude", 0, "PATH", "leave this host path out of a directory", .list = &sbx_excluded },
	{ 0 },
};

static int
put_host_path(const struct sbx *box, const char *host_path, const char *to, struct sbx_tally *tally,
    struct error *err)
{
	UPLOAD_AUTO struct upload upload = upload_of(host_path, &sbx_excluded);
	AUTO_FREE char *name = sbx_copy_name(host_path), *path = sbx_join(to, name);
	int status = sbx_check_path(host_path, err);

	if (status == 0)
		status = box_put(box, path, &upload.source, err);
	return sbx_tally_add(tally, upload_item(&upload, path, FILES_NAMED), status, err);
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

	int status = box_put_bytes(box, path, bytes, len, mode, err);

	return sbx_tally_add(tally,
	    json_object("path", json_text(path), "size", json_count((long long)len)), status, err);
}

/*
 * Before Linux 6.13, all files written within one clock tick get the same time.  Without this wait,
 * make would think that a binary from the host is up to date, and never build the program.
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

/* Puts the program and its tests again, since the host's paths may have overwritten them. */
static int
restore_checked_files(const struct sbx *box, jv record, const char *to, struct error *err)
{
	if (json_has(record, "solution.file"))
		await_clock_tick();
	JSON_EACH (file, json_at(record, "files")) {
		struct sbx_tally again = { .items = jv_array() };
		int status = record_file_is_checked(record, json_string(file.value, "path"))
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

	if (record_validate_files(*record, err) < 0)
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
