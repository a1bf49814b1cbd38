/* Talking to share/guest/call.sh in a sandbox, and the files of a job there.  It is not trusted.
 */
#pragma once
#include "remote/remote.h"

#define STORED_ENV "/tmp/.sbx-jobs/env" /* for a provider that lacks_env */

struct guest_answer {
	char state[16];
	int code;
	long long waiting, sizes[2];
	struct buf bytes[2];
	bool cut; /* it began well, but has no end */
};
#define GUEST_ANSWER_AUTO __attribute__((cleanup(guest_answer_release)))
void guest_answer_release(struct guest_answer *answer);
int guest_parse(const char *text, struct guest_answer *answer);

/* Once.  The words end with NULL; answer may be NULL.  A garbled answer counts as a lost one. */
int guest_call(struct cloud *cloud, jv machine, const char *const *words, long long wait_ms,
    struct guest_answer *answer, struct error *err);
/* share/guest/supervise.sh, made to run this command, in base64. */
int guest_program(struct cloud *cloud, const struct sbx_command *command, bool is_transfer,
    struct buf *program, struct error *err);

/* The suffix that split(1) gives a piece. */
struct guest_piece {
	char name[7];
} guest_piece(long long number);
int guest_upload(struct cloud *cloud, jv machine, const char *token, const char *name,
    const struct buf *bytes, bool encode, struct error *err);
int guest_download(struct cloud *cloud, jv machine, const char *id, int stream, long long number,
    struct buf *bytes, struct error *err);
