/* A transfer is one run of share/guest/files.sh, as a job that we write to and read from. */
#pragma once
#include "remote/job.h"

struct transfer {
	struct remote_command job;
	struct sbx_command command;
	const char *verb, *path;
	char *absolute;
	struct buf script;
	struct error failure; /* the job's error, kept for libarchive's callbacks */
};

#define TRANSFER_AUTO __attribute__((cleanup(transfer_release)))
int transfer_start(struct transfer *, struct cloud *, jv machine, const char *verb,
    const char *path, const char *detail, struct error *);
int transfer_write(struct transfer *transfer, const char *bytes, size_t len, struct error *err);
/* Appends to job.streams[0].bytes.  Returns 1, or 0 at the end, or -1 if the script failed. */
int transfer_read(struct transfer *transfer, struct error *err);
/* Closes the input, discards the output, and returns the script's outcome. */
int transfer_finish(struct transfer *transfer, struct error *err);
void transfer_release(struct transfer *transfer);

/* archive.c: a directory's contents travel as tar. */
struct archive_sink {
	struct tree_sink sink;
	struct transfer *transfer;
	struct archive *archive;
	long long left; /* bytes still to come of the current file */
};
struct archive_sink archive_sink(struct transfer *transfer);
/* Ends the archive and frees it.  Call it after a failure too. */
int archive_sink_end(struct archive_sink *sink, struct error *err);
int archive_feed(struct transfer *transfer, struct tree_sink *sink, struct error *err);
