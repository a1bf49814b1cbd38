/*
 * A job is one command in a cloud sandbox.  Its streams are exact, and neither their size nor its
 * duration is limited, although it uses only the provider's short run, write and read calls.
 * Streams move in pieces of JOB_PIECE bytes.  The scripts in share/guest/ are the other half.
 *
 * Call job_step() until job_is_done().  Between steps, add to `input`, set `closed` after the last
 * of it, and take the output from each stream's `bytes`.
 */
#pragma once
#include "base/os.h"
#include "remote/remote.h"

#define JOB_PIECE (2 << 20) /* In base64, this still fits gRPC's limit of 4 MiB. */

struct remote_command {
	struct cloud *cloud;
	jv machine;
	const struct sbx_command *command; /* supplies argv, env, cwd, timeout and keep */
	bool is_transfer;                  /* It moves files, and is not the user's command. */
	struct buf input;
	bool closed;
	struct job_stream {
		struct buf bytes;
		long long at, size; /* the offset fetched so far, and the size in the guest */
		long long taken;
	} streams[2];
	bool ended;
	struct sbx_outcome outcome;

	char token[TOKEN_SIZE];
	int tries; /* how many starts were lost; each has its own id */
	enum { JOB_NEW, JOB_UNSURE, JOB_STARTED } stage; /* UNSURE: a start may have arrived. */
	bool cancelled;
	bool needs_cleanup;  /* It may have left large files in the sandbox. */
	size_t inlined;      /* the bytes of input that were sent with the start */
	long long fed;       /* the pieces of input that were uploaded */
	long long bytes_fed; /* their total size */
	long long waiting;   /* how many of them the command has not yet taken */
	long long since;     /* when the latest start was sent */
	long long waited_ms; /* the time spent in job_step() */
};

#define JOB_AUTO __attribute__((cleanup(job_release)))
struct remote_command job_new(struct cloud *cloud, jv machine, const struct sbx_command *command);
/* Sends at most one piece of input or waits for the job, and fetches any output. */
int job_step(struct remote_command *job, struct error *err);
bool job_is_done(const struct remote_command *job);
/* Makes further steps kill the command and fetch its output, although the tool has cancelled. */
void job_cancel(struct remote_command *job);
/* Kills the command if it may still be running. */
void job_release(struct remote_command *job);
