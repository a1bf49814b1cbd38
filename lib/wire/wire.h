/*
 * What a tool asks of a sandbox.  Locally the keeper and the init answer (local/processes.h), and
 * for a cloud the helper sbx-remote (remote/remote.h).
 *
 * A request is one message.  Its first descriptor is a private socket for the reply; the request's
 * processes are killed when the tool closes or shuts it early.  Anything of variable size comes in
 * a memfd of fields, so that no server ever waits for a client.  Descriptors only travel inwards.
 */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"

/* Live sandboxes outlast an upgrade: a change to anything in this file needs a new version. */
#define WIRE_VERSION 1

enum wire_kind {
	/* For the keeper.  Each is answered by WIRE_STATE. */
	WIRE_INFO = 1,
	WIRE_EXTEND, /* value: ms left */
	WIRE_DELETE, /* value: set if no guest process is left, so that the reply need not wait */
	/* For the init. */
	WIRE_EXEC,   /* value: timeout in ms; fields: arg, env, cwd, keep; answered by WIRE_ENDED */
	WIRE_PUT,    /* value: keep times; fields: path; file requests answer on their stream */
	WIRE_GET,    /* value: depth; fields: path */
	WIRE_LIST,   /* the same, without contents */
	WIRE_REMOVE, /* value: recursive; fields: path */
	/* Replies. */
	WIRE_STATE, /* value: expiry in Unix ms; detail: guards; text: the creator's note */
	WIRE_ENDED, /* value: wait status; detail: wire_ending and ENDED_ALONE; text: bytes skipped
	             */
	WIRE_ERROR, /* detail: retryable; text: code, space, message */
	/* For sbx-remote alone.  It answers these, WIRE_EXTEND and WIRE_DELETE with JSON, in a
	   memfd. */
	WIRE_CREATE,
	WIRE_SANDBOXES,
	WIRE_PRUNE,
	WIRE_DETACH,
};

enum wire_ending { ENDED_ITSELF, ENDED_BY_TIMEOUT, ENDED_OUT_OF_MEMORY };
#define ENDED_ALONE 0x100 /* no other guest process was left */

/* The order of a request's descriptors.  The init drains the read ends once the tool has gone. */
enum { FD_REPLY, FD_FIELDS, FD_STREAM, FILE_REQUEST_FDS };
enum {
	FD_STDIN = FD_STREAM,
	FD_STDOUT,
	FD_STDERR,
	FD_STDOUT_READ,
	FD_STDERR_READ,
	EXEC_REQUEST_FDS
};

#define WIRE_TEXT_LIMIT 32768
#define WIRE_FIELDS_LIMIT (8 << 20)

struct wire_header {
	uint32_t version, kind;
	int64_t value, detail;
};

struct wire_message {
	struct wire_header header;
	int fds[EXEC_REQUEST_FDS];
	int fd_count;
	uid_t sender; /* if the socket has SO_PASSCRED; else -1 */
};

#define WIRE_AUTO __attribute__((cleanup(wire_release)))
/* flags are those of sendmsg(); text may be NULL. */
int wire_send(int socket, const struct wire_message *message, const char *text, int flags);
/* Gives 1, 0 at the end, or -1.  With text NULL, a message that has any is malformed. */
int wire_receive(int socket, struct wire_message *message, struct buf *text);
/* Closes the message's descriptors. */
void wire_release(struct wire_message *message);
/* Replies never wait. */
void wire_reply(int socket, enum wire_kind kind, int64_t value, int64_t detail, const char *text);
void wire_reply_error(int socket, const struct error *err);
/* Turns a WIRE_ERROR back into an error, and gives -1. */
int wire_error(const struct wire_header *header, const char *text, struct error *err);

/* Fields are "key=value" strings, each with its NUL.  A key may repeat. */
void fields_add(struct buf *fields, const char *key, const char *value);
void fields_add_number(struct buf *fields, const char *key, long long value);
/* The value after `previous` (NULL for the first) with this key, or NULL. */
const char *fields_next(const struct buf *fields, const char *key, const char *previous);
#define fields_get(fields, key) fields_next(fields, key, NULL)
#define FIELDS_EACH(value, fields, key)                                                            \
	for (const char *value = NULL; ((value) = fields_next(fields, key, value));)
/* For the caller to release. */
struct strvec fields_all(const struct buf *fields, const char *key);
long long fields_number(const struct buf *fields, const char *key);
int fields_to_memfd(const struct buf *fields);
int fields_from_memfd(int fd, struct buf *fields);

/* Moves fds[i] to number first + i, open across exec, and closes every higher one. */
int arrange_fds(const int *fds, int count, int first);
