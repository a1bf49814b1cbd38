/* The finished records of a batch, each as ID.json: {version, status, record}. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sha2.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "record/input.h"
#include "tool/batch/each.h"

#define VERSION 1

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jv copies; /* how often each digest has been seen */
static const char *directory_path;
static int directory = -1;
static bool finds;

void
resume_name(const char *settings, jv record, char id[ID_SIZE])
{
	/* The keys are sorted, so that their order does not change the id. */
	JSON_AUTO jv text = jv_dump_string(jv_copy(record), JV_PRINT_SORTED);
	AUTO_FREE char *both = xformat("%s\n%s", settings, json_string(text, ""));
	char digest[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)both, strlen(both), digest);
	digest[16] = '\0';
	pthread_mutex_lock(&lock);

	long long copy = (long long)json_number(copies, digest) + 1;

	json_set(&copies, digest, json_count(copy));
	pthread_mutex_unlock(&lock);
	snprintf(id, ID_SIZE, copy > 1 ? "%.16s.%lld" : "%.16s", digest, copy);
}

int
resume_open(const char *path, bool redo, struct error *err)
{
	directory_path = path;
	finds = !redo;
	if (make_directories(AT_FDCWD, path, 0777) < 0 || access(path, W_OK) < 0 ||
	    (directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail_errno(err, "cannot write in '%.800s'", path);
	return 0;
}

/* Locks one byte of the lock file, chosen by the id.  If locks fail, a record may be done twice. */
int
resume_claim(const char *id)
{
	static atomic_bool said;
	struct flock range = { .l_type = F_WRLCK };
	FD_AUTO int file =
	    finds ? openat(directory, ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;

	if (file < 0)
		return -1;
	if (id) {
		char *copy;

		range.l_start = (off_t)(strtoull(id, &copy, 16) >> 2);
		range.l_start += *copy ? strtol(copy + 1, NULL, 10) : 0;
		range.l_len = 1;
	}
	if (fcntl(file, F_OFD_SETLK, &range) < 0 && errno == EAGAIN) {
		if (!atomic_exchange(&said, true))
			say("waiting for another run on '%s', whose answers will be used",
			    directory_path);
		while (fcntl(file, F_OFD_SETLKW, &range) < 0 && errno == EINTR)
			;
	}
	return fd_take(&file);
}

int
resume_find(const char *id, jv *record, int *status, struct error *err)
{
	AUTO_FREE char *name = xformat("%s.json", id);
	BUF_AUTO struct buf text = { 0 };
	JSON_AUTO jv stored = jv_null();

	if (!finds)
		return 0;
	if (read_file(directory, name, 4LL * RECORD_LIMIT, &text) < 0 && errno != ENOENT)
		return fail_errno(err, "cannot read '%.800s/%s'", directory_path, name);
	/* A file that a crash cut short counts as missing. */
	json_parse(text.data, text.len, &stored, NULL);
	if (json_number(stored, "version") > VERSION)
		return fail(
		    err, "invalid_record", "'%.800s/%s' needs a newer sbx", directory_path, name);
	if (!json_is(json_at(stored, "record"), JSON_OBJECT))
		return 0;
	*status = (int)json_number(stored, "status") & 255;
	json_replace(record, jv_copy(json_at(stored, "record")));
	return 1;
}

int
resume_store(const char *id, jv record, int status, struct error *err)
{
	if (directory < 0)
		return 0;

	AUTO_FREE char *name = xformat("%s.json", id);
	JSON_AUTO jv stored = json_object("version", json_count(VERSION), "status",
	    json_count(status), "record", jv_copy(record));
	FD_AUTO int file = openat(directory, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (file < 0 || json_write_line(file, stored) < 0)
		return fail_errno(err, "cannot write '%.800s/%s'", directory_path, name);
	return 0;
}
