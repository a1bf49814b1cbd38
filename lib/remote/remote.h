/*
 * The code that all cloud backends share.  A tool starts the helper sbx-remote and talks to it as
 * it would to a local sandbox (wire/wire.h), so the tool itself never loads libcurl.  The helper
 * runs in a session of its own.  However the tool ends, the helper remains to kill the command, or
 * to delete a sandbox whose id no one has learnt.
 *
 *     backend.c                          the tool's side; the rest runs in the helper
 *     serve.c                            the helper's loop
 *     create.c setup.c exec.c files.c    one kind of request each
 *     machine.c snapshot.c               the life of a sandbox, and of a snapshot
 *     job.c guest.c transfer.c           commands and files, with the scripts in share/guest/
 *     providers/NAME/                    all that is particular to one service (provider.h)
 *     api.c refusal.c                    HTTP requests, retries and errors
 */
#pragma once
#include "remote/provider.h"
#include "sandbox/names.h"

/* serve.c: answers a tool's requests until it closes the socket, then deletes what it owned. */
void remote_serve(const struct provider *provider, int socket);

/* refusal.c: turns an HTTP error into ours.  Returns the wait in ms that its body asks for, or -1.
 */
long long refusal_explain(
    const struct cloud *cloud, long status, const struct buf *body, struct error *err);

/* machine.c */
/* Finds a machine by id or by name.  If ready is set, it also waits until commands can run. */
int machine_find(struct cloud *, const char *name, bool ready, jv *machine, struct error *);
/* Finds the live machine whose key, "name" or "tag", has this value.  Sets null if none has. */
int machine_search(struct cloud *, const char *key, const char *value, jv *machine, struct error *);
int machine_list(struct cloud *, jv *machines, struct error *);
/* Waits while the machine is starting, and fails unless it is then ready. */
int machine_await(struct cloud *, jv *machine, long long timeout_ms, struct error *);
int machine_delete(struct cloud *, jv machine, struct error *);
/* After a failed call, changes the error to sandbox_not_found if that was its cause.  Returns -1.
 */
int check_gone(struct cloud *, jv machine, struct error *);
int machine_describe(struct cloud *, jv sandbox, jv *machine, struct error *);
bool machine_is(jv machine, const char *state);
/* Returns the record's "sandbox" field for this machine. */
jv machine_handle(struct cloud *, jv machine);

/* create.c */
int remote_create(
    struct cloud *, const char *name, const struct sbx_spec *, jv *machine, struct error *);
/* Like remote_create(), but ignores --setup and --from, and starts from a snapshot (or NULL). */
int remote_start(struct cloud *, const char *name, const struct sbx_spec *, const char *snapshot,
    jv *machine, struct error *);
/* Deletes the machine even if the tool has cancelled.  A failure is only a warning. */
void remote_discard(struct cloud *, jv machine);

/* snapshot.c */
#define SAVING_MS (20 * io_timeout_ms()) /* how long taking a snapshot may last */
/* Fetches what describe_snapshot returns.  The state is "gone" if there is no such snapshot. */
int snapshot_get(struct cloud *, const char *id, jv *snapshot, struct error *);
int snapshot_take(struct cloud *, jv *machine, jv *id, struct error *);
int snapshot_delete(struct cloud *, const char *id, struct error *);
/* Deletes the snapshot even if the tool has cancelled.  A failure is only a warning. */
void snapshot_discard(struct cloud *, const char *id);

/* setup.c */
/* Finds or makes the snapshot of the spec's --setup.  Sets its id, and its key in the cache. */
int snapshot_of_setup(struct cloud *, const struct sbx_spec *, jv *id, jv *key, struct error *);
/* Deletes a cached setup's snapshot, and its entry in the cache. */
int snapshot_prune(struct cloud *, const char *key, struct error *);

/* exec.c */
int remote_exec(struct cloud *, const char *name, const struct sbx_command *, struct sbx_outcome *,
    struct error *);

/* files.c */
int remote_put(struct cloud *, jv machine, const char *path, int stream, struct error *);
int remote_get(
    struct cloud *, jv machine, const char *path, int depth, struct tree_sink *, struct error *);
int remote_remove(struct cloud *, jv machine, const char *path, bool recursive, struct error *);
/* Stores --env in a file in the guest, for a provider with lacks_env. */
int remote_store_env(struct cloud *, jv machine, const struct strvec *env, struct error *);
