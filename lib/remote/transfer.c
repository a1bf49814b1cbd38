#include "remote/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "config/paths.h"

#define DAY_MS 86400000LL

int
transfer_start(struct transfer *transfer, struct cloud *cloud, jv machine, const char *verb,
    const char *path, const char *detail, struct error *err)
{
	struct buf *script = &transfer->script;

	*transfer = (struct transfer){ .command = { .cwd = "/", .timeout_ms = DAY_MS },
		.verb = verb,
		.path = path,
		.absolute = sbx_join(SBX_WORKDIR, path) };
	transfer->job = job_new(cloud, machine, &transfer->command);
	transfer->job.is_transfer = true;
	if (share_shipped_text("guest/files.sh", script, err) < 0)
		return -1;

	const char *argv[] = { "/bin/sh", "-c", script->data, "sbx", verb, transfer->absolute,
		detail };

	for (size_t i = 0; i < COUNT(argv); i++)
		strvec_add(&transfer->command.argv, argv[i]);
	return 0;
}

void
transfer_release(struct transfer *transfer)
{
	if (transfer->absolute)
		job_release(&transfer->job);
	strvec_release(&transfer->command.argv);
	buf_release(&transfer->script);
	free(transfer->absolute);
}

/* Finds the errno whose text ends a line of stderr, so that the codes match a local sandbox's. */
static int
explain_failure(const struct transfer *transfer, struct error *err)
{
	static const int causes[] = { ENOENT, EACCES, EPERM, EROFS, EBUSY, EISDIR, ENOTDIR, ELOOP,
		ENAMETOOLONG, EEXIST, EFBIG, ENOSPC, EDQUOT };
	const char *errors = buf_string(&transfer->job.streams[1].bytes);
	const char *doing = text_starts(transfer->verb, "put") ? "write"
	    : *transfer->verb == 'r'                           ? "remove"
	                                                       : "read";

	for (size_t i = 0; i < COUNT(causes); i++) {
		AUTO_FREE char *ending = xformat("%s\n", strerror(causes[i]));

		if (!strstr(errors, ending))
			continue;
		errno = causes[i];
		if (errno == EISDIR && *transfer->verb == 'r')
			return fail(err, "is_directory", "'%.800s' is a directory; -r removes it",
			    transfer->path);
		return fail_errno(err, "cannot %s %s'%.800s'", doing,
		    text_starts(errors, "tar:") ? "all of " : "", transfer->path);
	}
	return fail(err, "io_error",
	    "cannot %s '%.600s': status %d in the sandbox, which needs GNU tar, find and coreutils: %.600s",
	    doing, transfer->path, transfer->job.outcome.exit_code, errors);
}

/* Returns 1 while there is more to do, 0 at the end, or -1. */
static int
step(struct transfer *transfer, struct error *err)
{
	struct remote_command *job = &transfer->job;
	struct buf *errors = &job->streams[1].bytes;

	if (job_is_done(job)) {
		/* A script that failed may have left a temporary file. */
		job->needs_cleanup |= job->outcome.exit_code != 0;
		return job->outcome.exit_code ? explain_failure(transfer, err) : 0;
	}
	if (job_step(job, err) < 0)
		return -1;
	buf_resize(errors, errors->len < CHUNK ? errors->len : CHUNK);
	if (text_starts(transfer->verb, "put") && job->streams[0].bytes.len)
		return fail(err, "protocol_error", "the sandbox sent data that was not asked for");
	return 1;
}

int
transfer_write(struct transfer *transfer, const char *bytes, size_t len, struct error *err)
{
	int status = 1;

	buf_add(&transfer->job.input, bytes, len);
	while (status > 0 && transfer->job.input.len >= JOB_PIECE)
		status = step(transfer, err);
	/* tar may exit before it has read the padding at the end. */
	if (status == 0)
		buf_resize(&transfer->job.input, 0);
	return status < 0 ? -1 : 0;
}

int
transfer_read(struct transfer *transfer, struct error *err)
{
	const struct buf *bytes = &transfer->job.streams[0].bytes;
	size_t had = bytes->len;
	int status = 1;

	transfer->job.closed = true;
	while (status > 0 && bytes->len == had)
		status = step(transfer, err);
	return status;
}

int
transfer_finish(struct transfer *transfer, struct error *err)
{
	int status;

	while ((status = transfer_read(transfer, err)) > 0)
		buf_resize(&transfer->job.streams[0].bytes, 0);
	return status;
}
