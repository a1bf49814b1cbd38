/* The tool's side of the local backend.  wire.h has the whole picture. */
#pragma once
#include "local/wire.h"
#include "sbx/backend.h"

#define DEFAULT_MEMORY (4LL << 30)
#define DEFAULT_PROCS 1024

/* state.c: a sandbox is one socket, named as it is, in the state folder. */
int state_folder(struct error *err);
int state_bind(const char *name, struct error *err);
int state_connect(const char *name, struct error *err);
/* Removes some of what killed keepers left behind; over many calls, all of it. */
void state_sweep(void);

/* request.c */
/* How long any one answer from a keeper or an init may take: SBX_PATIENCE, or 30 s. */
long long patience_ms(void);
/* Makes reads and writes give up after that long. */
int be_patient(int socket);
/* Sends a request with its fields (or NULL) and further descriptors, and gives the reply socket. */
int request_send(const char *name, enum wire_kind kind, int64_t value, const struct buf *fields,
    const int *fds, int fd_count, struct error *err);
/* Waits for a reply of this kind.  text may be NULL. */
int request_await(int socket, const char *name, enum wire_kind kind, struct wire_header *reply,
    struct buf *text, struct error *err);
/* A pair whose first end is patient. */
int patient_pair(int type, int pair[2], struct error *err);
/* Waits for WIRE_STATE and makes the handle from it.  handle may be NULL. */
int await_handle(int socket, const char *name, jv *handle, struct error *err);

/* create.c */
int local_create(const char *name, const struct sbx_spec *spec, jv *handle, struct error *err);

/* start.c and fields.c.  setup may be NULL; with a build_limit it is writable, up to that size. */
struct setup;
int local_start(const char *name, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, jv *handle, struct error *err);
/* Lets go of a sandbox that this process made to end with it. */
void local_release(const char *name);
/* Whether that sandbox had no process left when our last command in it ended. */
void local_note_empty(const char *name, bool empty);
bool local_is_empty(const char *name);
int local_fields(const char *name, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, struct buf *fields, struct error *err);
long long local_disk_size(const struct sbx_spec *spec);
extern const char *const proxy_variables[];

/* backend.c */
int local_describe(const char *name, jv *handle, struct error *err);
int local_delete(const char *name, struct error *err);

/* clone.c */
int local_clone(const char *from, const char *to, struct error *err);

/* exec.c */
int local_exec(const char *name, const struct sbx_command *command, struct sbx_outcome *outcome,
    struct error *err);

/* files.c */
int local_put(const char *name, const char *path, struct tree_source *source, struct error *err);
int local_put_keeping_times(
    const char *name, const char *path, struct tree_source *source, struct error *err);
int local_get(
    const char *name, const char *path, int depth, struct tree_sink *sink, struct error *);
int local_remove(const char *name, const char *path, bool recursive, struct error *err);
