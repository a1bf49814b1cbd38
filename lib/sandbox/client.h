/* The tool's end of wire/wire.h, for every backend. */
#pragma once
#include "sandbox/backend.h"
#include "wire/wire.h"

/* request.c */
/* Returns how long one answer from a sandbox or a service may take: SBX_PATIENCE, or 30 s. */
long long io_timeout_ms(void);
/* Makes the socket's reads and writes time out after io_timeout_ms(). */
int set_io_timeout(int socket);
/* Makes a socket pair.  Its first end times out, unless the backend's helper sets the timeouts. */
int socket_pair_for(const struct sbx *box, int type, int pair[2], struct error *err);
/* Sends a request with its fields (or NULL) and further descriptors.  Returns the reply socket. */
int request_send(const struct sbx *box, enum wire_kind kind, int64_t value, struct buf *fields,
    const int *fds, int fd_count, struct error *err);
/* Waits for a reply of this kind.  body may be NULL; wire_fields() finds the fields in it. */
int request_await(int socket, const struct sbx *box, enum wire_kind kind, struct wire_header *reply,
    struct buf *body, struct error *err);
/* Waits for a WIRE_OPENED, and returns its descriptor.  oom_kills, for its value, may be NULL. */
int request_await_stream(int socket, const struct sbx *box, int64_t *oom_kills, struct error *err);

/*
 * spawn.c: starts libexec/sbx/ARGV[0] in a new session, with these descriptors numbered from 3.
 * Only a trusted helper inherits the environment and stderr.
 */
pid_t spawn_helper(
    const char *const *argv, const int *fds, int count, bool trusted, struct error *err);

/* exec.c */
/* Returns the fields that describe the command in a request.  The caller releases them. */
struct buf command_fields(const struct sbx_command *command);
struct sbx_outcome command_outcome(const struct wire_header *ended);
/* Fails because a command has outlasted its timeout. */
int box_overran(const struct sbx *box, struct error *err);
int box_exec(
    struct sbx *box, const struct sbx_command *command, struct sbx_outcome *, struct error *err);
/*
 * Runs two commands at once, each reading what the other prints on stdout.  The first leads: soon
 * after it has ended, the second is killed.
 */
int box_exec_linked(struct sbx *const boxes[2], const struct sbx_command *const commands[2],
    struct sbx_outcome outcomes[2], struct error *err);
/* Makes later outcomes say whether anything has changed.  Fails with unsupported if it cannot. */
int box_watch(const struct sbx *box, struct error *err);

/* files.c */
/* Copies the source's tree to path, with its files' times.  Missing parents are created. */
int box_put(const struct sbx *box, const char *path, struct tree_source *source, struct error *err);
int box_put_bytes(const struct sbx *box, const char *path, const char *bytes, size_t len, int mode,
    struct error *err);
int box_put_dated(const struct sbx *box, const char *path, const struct buf *bytes, int mode,
    int64_t mtime_ns, struct error *err);
/* Works like tree_walk(), inside the sandbox. */
int box_get(const struct sbx *box, const char *path, int depth, struct tree_sink *, struct error *);
int box_remove(const struct sbx *box, const char *path, bool recursive, struct error *err);
