/*
 * A command in a cloud sandbox, with exact streams and no limit on its time or their size, made of
 * nothing but a provider's short run, write and read.  share/guest/ has the guest's half.
 *
 * Add to `input`, set `closed` after the last of it, and take from each stream's `bytes`, calling
 * job_step() until job_is_done().
 */
#pragma once
#include "base/os.h"
#include "remote/remote.h"

#define JOB_PIECE (2 << 20) /* in base64, still within the 4 MiB of a gRPC message */

struct remote_command {
	struct cloud *cloud;
	jv machine;
	const struct sbx_command *command; /* for its argv, env, cwd, timeout and keep */
	bool is_transfer;                  /* a transfer, and not the user's command */
	struct buf input;
	bool closed;
	struct job_stream {
		struct buf bytes;
		long long at, size; /* where fetching has got to, of how much */
		long long taken;
	} streams[2];
	bool ended;
	struct sbx_outcome outcome;

	char token[TOKEN_SIZE];
	int tries; /* at starting; each has its own id */
	enum { JOB_NEW, JOB_UNSURE, JOB_STARTED } stage;
	bool cancelled, needs_cleanup;
	size_t inlined; /* input that went along with the start */
	long long fed, waiting, since, bytes_fed, waited_ms;
};

#define JOB_AUTO __attribute__((cleanup(job_release)))
struct remote_command job_new(struct cloud *cloud, jv machine, const struct sbx_command *command);
/* Sends up to a piece of input, or waits for the job, and takes what output there is. */
int job_step(struct remote_command *job, struct error *err);
bool job_is_done(const struct remote_command *job);
/* Further steps kill the command and fetch its output, even though the tool has given up. */
void job_cancel(struct remote_command *job);
/* Kills the command if it may still run. */
void job_release(struct remote_command *job);
