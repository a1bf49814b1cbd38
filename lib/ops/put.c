#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ops/ops.h"
#include "repo/repo.h"
#include "sandbox/upload.h"

#define FILES_NAMED 50 /* of a directory, in its item of "written" */
#define KEYS_NAMED 10
#define SECOND 1000000000

struct strvec sbx_excluded;
const char *sbx_repo;

const struct cli_option sbx_exclude_options[] = {
	{ "exclude", 0, "PATH", "leave this host path out of a directory", .list = &sbx_excluded },
	{ 0 },
};

const struct cli_option sbx_repo_options[] = {
	{ "repo", 0, "DIR", "start from the files of this repository", .string = &sbx_repo },
	{ 0 },
};

struct put {
	const struct sbx *box;
	jv record;
	const char *to;
	jv edited; /* an object whose keys are the paths that edits have touched */
	struct repo repo;
	int64_t newest_ns; /* the latest time of a file from the host */
	struct sbx_tally tally;
};

/* Passes a tree on, and notes the latest time in it. */
struct timed_source {
	struct tree_source source, *inner;
	struct tree_sink sink, *next;
	int64_t *newest_ns;
};

#define TIMED_OF(at) ((struct timed_source *)((char *)(at)-offsetof(struct timed_source, sink)))

static int
timed_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct timed_source *timed = TIMED_OF(sink);
	const char *extension = strrchr(entry->path, '.');
	int64_t time = entry->mtime_ns < INT64_MAX - SECOND ? entry->mtime_ns : 0;

	/* Python trusts bytecode if its source has the same size, and a time in the same second. */
	if (extension && strcmp(extension, ".pyc") == 0)
		time += SECOND - 1 - time % SECOND;
	if (entry->type == TREE_FILE && time > *timed->newest_ns)
		*timed->newest_ns = time;
	return timed->next->entry(timed->next, entry, err);
}

static int
timed_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	return TIMED_OF(sink)->next->data(TIMED_OF(sink)->next, bytes, len, err);
}

static int
timed_feed(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	struct timed_source *timed = (struct timed_source *)source;

	timed->next = sink;
	return timed->inner->feed(timed->inner, &timed->sink, err);
}

static int
put_tree(struct put *put, const char *path, struct tree_source *source, struct error *err)
{
	struct timed_source timed = { { timed_feed }, source, { timed_entry, timed_data },
		.newest_ns = &put->newest_ns };

	return box_put(put->box, path, &timed.source, err);
}

static int
put_host_path(struct put *put, const char *host_path, struct error *err)
{
	UPLOAD_AUTO struct upload upload = upload_of(host_path, &sbx_excluded);
	AUTO_FREE char *name = sbx_copy_name(host_path), *path = sbx_join(put->to, name);
	int status = sbx_check_path(host_path, err);

	if (status == 0)
		status = put_tree(put, path, &upload.source, err);
	return sbx_tally_add(&put->tally, upload_item(&upload, path, FILES_NAMED), status, err);
}

static int
put_repo(struct put *put, struct error *err)
{
	const char *path = put->to && *put->to ? put->to : ".";

	if (repo_open(&put->repo, sbx_repo, &sbx_excluded, err) < 0 ||
	    repo_list(&put->repo, err) < 0)
		return -1;

	struct repo_source files = repo_source(&put->repo, put->edited);
	int status = put_tree(put, path, &files.source, err);
	jv skipped = jv_null();

	for (size_t i = 0; i < files.keys.count && i < KEYS_NAMED; i++) {
		say("skipped '%s': it may hold keys", files.keys.at[i]);
		json_push(&skipped, json_text(files.keys.at[i]));
	}
	if (files.keys.count > KEYS_NAMED)
		say("skipped %zu more files that may hold keys", files.keys.count - KEYS_NAMED);
	strvec_release(&files.keys);
	return sbx_tally_add(&put->tally,
	    json_object("path", json_text(path), "size", json_count(files.size), "skipped", skipped,
	        "unlisted", json_count(files.count)),
	    status, err);
}

/* Returns a time after that of every file from the host, so that make rebuilds from a new file. */
static int64_t
time_after_host_files(const struct put *put)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);

	int64_t now_ns = tree_nanoseconds(now.tv_sec, now.tv_nsec);

	return !put->newest_ns ? TREE_NOW : now_ns > put->newest_ns ? now_ns : put->newest_ns + 1;
}

static int
send_file(const struct put *put, jv file, jv *item, struct error *err)
{
	const char *given = json_string(file, "path");
	AUTO_FREE char *path = sbx_join(*given ? put->to : NULL, given);
	BUF_AUTO struct buf bytes = { 0 };

	if (record_file_bytes(file, &bytes, err) < 0)
		return -1;
	*item = json_object("path", json_text(path), "size", json_count((long long)bytes.len));
	return box_put_dated(put->box, path, &bytes, record_file_mode(file, TREE_ANY_MODE),
	    time_after_host_files(put), err);
}

static int
put_file(struct put *put, jv file, struct error *err)
{
	jv item = jv_null();
	int status = send_file(put, file, &item, err);

	return sbx_tally_add(&put->tally, item, status, err);
}

static bool
is_edited(const struct put *put, jv file)
{
	return json_has(json_key(put->edited, json_string(file, "path")), "");
}

/* A file that the model has only been shown keeps its time, so that nothing is rebuilt for it. */
static bool
came_with_repo(struct put *put, jv file)
{
	JSON_AUTO jv entry = jv_null();
	struct error ignored;

	return repo_load(&put->repo, json_string(file, "path"), &entry, &ignored) > 0 &&
	    json_equal(entry, file);
}

/* Puts the program and its tests again, since the host's paths may have overwritten them. */
static int
restore_checked_files(const struct put *put, struct error *err)
{
	JSON_EACH (file, json_at(put->record, "files")) {
		JSON_AUTO jv item = jv_null();

		if (record_file_is_checked(put->record, json_string(file.value, "path")) &&
		    send_file(put, file.value, &item, err) < 0)
			return -1;
	}
	return 0;
}

/* Removals come first, because a directory may take the place of a file. */
static int
put_edits(struct put *put, struct error *err)
{
	JSON_AUTO jv kept = record_files_by_path(json_at(put->record, "files"));

	JSON_EACH_KEY (edited, put->edited) {
		AUTO_FREE char *path = sbx_join(put->to, edited.key);

		if (!json_has(json_key(kept, edited.key), "") &&
		    box_remove(put->box, path, false, err) < 0 &&
		    !error_is(err, "file_not_found") && !error_is(err, "is_directory") &&
		    !error_is(err, "invalid_path"))
			return -1;
	}
	JSON_EACH (file, json_at(put->record, "files"))
		if (is_edited(put, file.value) && put_file(put, file.value, err) < 0)
			return -1;
	return 0;
}

static int
put_all(struct put *put, const struct strvec *host_paths, bool with_repo, struct error *err)
{
	if (with_repo && put_repo(put, err) < 0)
		return -1;
	JSON_EACH (file, json_at(put->record, "files"))
		if (!is_edited(put, file.value) &&
		    !(with_repo && came_with_repo(put, file.value)) &&
		    put_file(put, file.value, err) < 0)
			return -1;
	for (size_t i = 0; i < host_paths->count; i++)
		if (put_host_path(put, host_paths->at[i], err) < 0)
			return -1;
	if (host_paths->count && !put->tally.failures && restore_checked_files(put, err) < 0)
		return -1;
	return put_edits(put, err);
}

static int
put_record(const struct sbx *box, jv *record, const struct strvec *host_paths, bool with_repo,
    const char *to, struct error *err)
{
	if (record_validate_files(*record, err) < 0 || record_validate_originals(*record, err) < 0)
		return -1;

	JSON_AUTO jv edited = record_files_by_path(json_at(*record, "sbx_edit.originals"));
	struct put put = { box, *record, to, edited, .tally.items = jv_array() };
	int status = put_all(&put, host_paths, with_repo, err);

	repo_release(&put.repo);
	return sbx_tally_end(&put.tally, record, "written", status, err);
}

int
sbx_put(const struct sbx *box, jv *record, const struct strvec *host_paths, const char *to,
    struct error *err)
{
	return put_record(box, record, host_paths, sbx_repo != NULL, to, err);
}

int
sbx_put_files(const struct sbx *box, jv *record, struct error *err)
{
	return put_record(box, record, &(struct strvec){ 0 }, false, NULL, err);
}
