/*
 * The cloud backends.  A tool starts the helper sbx-remote, which alone loads libcurl, and talks to
 * it as it would to a local sandbox (wire/wire.h).  The helper has a session of its own: however
 * the tool ends, it stays to kill the command or to delete the sandbox that no one will now use.
 *
 *     create.c setup.c        exec.c files.c     what the tools ask for
 *     machine.c snapshot.c    job.c              a sandbox's life; a command, with share/guest/
 *     daytona.c lightning.c lizard.c             one struct provider each
 *     api.c failure.c                            requests, retries and the server's words
 *
 * A "machine" is a provider's sandbox in our words, as JSON: id, name, tag, state, reason, expires
 * (Unix seconds), labels, net, allow, and whatever else its provider needs later.  The state is
 * ready, starting, stopped, failed or gone.
 */
#pragma once
#include "http/http.h"
#include "sandbox/client.h"
#include "sandbox/names.h"
#include "sandbox/setup.h"

/* A create, in the terms that the providers share.  Each jv is null if there is nothing. */
struct create_request {
	const struct sbx_spec *spec;
	const char *name;      /* the user's, or NULL */
	const char *tag;       /* unique, so that the sandbox can be found if the answer is lost */
	const char *snapshot;  /* to start from, or NULL */
	bool open;             /* to the whole network */
	jv env, labels;        /* the labels include our tag and name */
	jv domains, addresses; /* of --allow; addresses are CIDRs */
};
#define TAG_LABEL "sbx_tag"
#define NAME_LABEL "sbx_name"

struct provider {
	const char *name, *base;
	const char *base_variables[4], *key_variables[3]; /* the first that is set counts */
	const char *key_header;
	/* Collections: a POST creates a sandbox, and either has GET and DELETE on PATH/ID. */
	const char *sandboxes, *snapshots;
	bool unique_names; /* which serve as ids; a create can then be repeated */
	bool lacks_env;    /* for a sandbox as a whole */
	bool text_only;    /* write and read; they then get base64 */

	/* Makes the body of a create, or fails as unsupported. */
	int (*order)(const struct create_request *order, jv *body, struct error *err);
	jv (*describe)(jv sandbox);
	/* Gives one page of sandboxes, and sets the cursor, which is null at both ends. */
	int (*list)(jv *cursor, jv *page, struct error *err);
	int (*extend)(jv machine, long long ttl_ms, struct error *err);
	/* Starts a snapshot and gives its id. */
	int (*snapshot)(jv machine, const char *name, jv *id, struct error *err);
	/* Runs a short command, once, and gives what it printed.  It ends within wait_ms. */
	int (*run)(
	    jv machine, const struct strvec *argv, long long wait_ms, jv *output, struct error *);
	int (*write)(jv machine, const char *path, const struct buf *bytes, struct error *err);
	int (*read)(jv machine, const char *path, struct buf *bytes, struct error *err);
};
extern const struct provider daytona, lightning, lizard, *provider;

static inline long long
whole_gigabytes(long long bytes)
{
	return (bytes + (1 << 30) - 1) >> 30;
}

/* api.c */
struct call {
	const char *method;
	char *path;                    /* beneath the base, or a whole URL; the call frees it */
	jv body;                       /* the call frees this too; it is sent if it is an object */
	const struct http_part *parts; /* in place of a body */
	int tool;           /* if not 0, its giving up ends the retries, but not a request */
	bool once;          /* it must not be carried out twice */
	long long extra_ms; /* beyond SBX_PATIENCE */
	jv *reply;          /* for the answer as JSON, or NULL */
	struct buf *bytes;  /* for the answer as it is, or NULL */
};
#define TRANSFER_MS 120000 /* for a piece of a file */
#define api(err, ...) api_call(&(struct call){ __VA_ARGS__ }, err)
int api_call(const struct call *call, struct error *err);
/* A page of a list, for the names that this provider gives to the query and the answer's parts. */
int api_page(const char *path, const char *parameter, const char *items, const char *next,
    jv *cursor, jv *page, struct error *err);
extern struct api_last {
	long status;  /* 0 if no answer came */
	bool unsure;  /* it failed, but may have been carried out */
	bool ongoing; /* and perhaps still is */
} api_last;
/* Reads the address and the key. */
int api_start(struct error *err);
/* Tells this account at this address from others, without giving the key away. */
const char *api_account(void);
/* A copy of the server's words without the key, to be cut and shown.  The caller frees it. */
char *api_quote(const char *words);
/* Whether the key may go to an address that the service named. */
bool api_may_trust(const char *url);

/* The tool's socket, which stirs when it gives up, and so ends our waits.  -1 while we tidy up. */
extern int cancel_fd;
bool is_cancelled(void);
/* Both fail as "interrupted" if the tool gives up. */
int api_sleep(long long ms, struct error *err);
int api_back_off(int failures, struct error *err);
#define MAX_FAILURES 6

/* failure.c: turns a refusal into our code, with the server's words. */
void failure_explain(long status, const struct buf *body, struct error *err);

/* machine.c */
/* Fails as sandbox_not_found if it is gone. */
int machine_get(const char *id, jv *machine, struct error *err);
/* By id or by name.  With ready set, it must be able to run commands. */
int machine_find(const char *name, bool ready, jv *machine, struct error *err);
/* The live one whose "name" or "tag" is this; null if there is none. */
int machine_search(const char *key, const char *value, jv *machine, struct error *err);
int machine_list(jv *machines, struct error *err);
int machine_await(jv *machine, long long patience, struct error *err);
int machine_delete(jv machine, struct error *err);
/* Turns a failed call into sandbox_not_found if that is its cause.  Gives -1. */
int check_gone(jv machine, struct error *err);
int machine_describe(jv sandbox, jv *machine, struct error *err);
bool machine_is(jv machine, const char *state);
jv machine_handle(jv machine);
/* For providers.  states has each of our states and then the provider's words for it, each between
 * blanks. */
jv machine_state(const char *theirs, const char *const *states);
/* Unix seconds from an ISO time or Unix milliseconds; 0 if it is neither. */
double machine_time(jv value);

/* create.c */
int remote_create(const char *name, const struct sbx_spec *spec, jv *machine, struct error *err);
/* The same, but for --setup and --from.  snapshot may be NULL. */
int remote_start(const char *name, const struct sbx_spec *spec, const char *snapshot, jv *machine,
    struct error *);
/* Warns if it cannot. */
void remote_discard(jv machine);

/* snapshot.c */
#define SAVING_MS (20 * io_timeout_ms())
/* Gives {id, state, reason, cold}: a machine's state, and whether Lizard still warms copies. */
int snapshot_look(const char *id, jv *snapshot, struct error *err);
int snapshot_take(jv *machine, jv *id, struct error *err);
int snapshot_delete(const char *id, struct error *err);
void snapshot_discard(const char *id);

/* setup.c */
/* The snapshot of the spec's --setup, made first if need be, and its key in the cache. */
int snapshot_of_setup(const struct sbx_spec *spec, jv *id, jv *key, struct error *err);
int snapshot_prune(const char *key, struct error *err);

/* exec.c */
sbx_runner remote_exec;

/* files.c */
int remote_put(jv machine, const char *path, int stream, struct error *err);
int remote_get(jv machine, const char *path, int depth, struct tree_sink *sink, struct error *err);
int remote_remove(jv machine, const char *path, bool recursive, struct error *err);
/* Stores --env in the guest, for a provider that lacks it. */
int remote_store_env(jv machine, const struct strvec *env, struct error *err);
