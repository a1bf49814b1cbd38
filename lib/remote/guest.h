/* Calls share/guest/call.sh in a sandbox, and moves a job's files.  The guest is not trusted. */
#pragma once
#include "remote/remote.h"

#define STORED_ENV "/tmp/.sbx-jobs/env" /* holds --env, for a provider with lacks_env */

/* The parsed answer of call.sh, which describes its format. */
struct guest_answer {
	char state[16];
	int code;
	long long waiting, sizes[2];
	long long cpu_ms; /* -1 if it is not known */
	struct buf bytes[2];
	bool cut; /* The answer starts correctly, but its end is missing. */
};
#define GUEST_ANSWER_AUTO __attribute__((cleanup(guest_answer_release)))
void guest_answer_release(struct guest_answer *answer);
int guest_parse(const char *text, struct guest_answer *answer);

/*
 * Runs call.sh once, with these words up to a NULL.  answer may be NULL.  A garbled answer counts
 * as a lost one, so the call may still have had its effect.
 */
int guest_call(struct cloud *cloud, jv machine, const char *const *words, long long wait_ms,
    struct guest_answer *answer, struct error *err);
/* Appends share/guest/supervise.sh in base64, with the settings that make it run this command. */
int guest_program(struct cloud *cloud, const struct sbx_command *command, bool is_transfer,
    struct buf *program, struct error *err);

/* Returns the suffix that split(1) puts on the piece with this number. */
struct guest_piece {
	char name[7];
} guest_piece(long long number);
int guest_upload(struct cloud *cloud, jv machine, const char *token, const char *name,
    const struct buf *bytes, bool encode, struct error *err);
int guest_download(struct cloud *cloud, jv machine, const char *id, int stream, long long number,
    struct buf *bytes, struct error *err);
