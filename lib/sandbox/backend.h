/* The one table of operations.  Tools never ask which backend they are on. */
#pragma once
#include "tree/tree.h"
#include "json/json.h"

#define SBX_NAME_LIMIT 64
#define SBX_WORKDIR "/workspace"

struct sbx {
	const struct sbx_backend *backend;
	char name[SBX_NAME_LIMIT + 1];
	int owner_fd;   /* if not 0, a socket whose closing ends the sandbox */
	bool anonymous; /* its name is random, and it holds no setup against pruning */
	bool idle;      /* no process was left after our last command */
};

/* What sbx-create's flags ask for.  Zero and NULL leave the choice to the backend. */
struct sbx_spec {
	long long ttl_ms, memory, disk, procs;
	struct strvec env, labels, allow, mounts;
	const char *net, *setup, *from, *image, *size;
	long long setup_timeout_ms, setup_disk;
	bool setup_open_net; /* even under --allow */
	bool crowded;        /* other sandboxes are being created at the same time */
	bool named;          /* by the user, and not at random */
};

struct sbx_command {
	struct strvec argv, env;
	const char *cwd;
	long long timeout_ms;
	struct buf input; /* for stdin, followed by all that input_fd gives */
	int input_fd;     /* or -1 */
	/* If not 0, only this many bytes at either end of each stream are needed. */
	long long keep;
	/* Gets the output as it comes.  stream is 1 or 2; -1 kills the command. */
	int (*listen)(void *listener, int stream, const char *bytes, size_t len, struct error *err);
	void *listener;
};

struct sbx_outcome {
	enum { SBX_EXITED, SBX_SIGNALED, SBX_TIMEOUT, SBX_OUT_OF_MEMORY } status;
	int exit_code;
	long long
	    skipped[2]; /* bytes that the listener never got, from the middle of each stream */
};

/* K=V that every command has unless it is told otherwise, up to a NULL. */
extern const char *const default_env[];

/*
 * A handle is the record's "sandbox".  A sandbox that is gone is sandbox_not_found everywhere, and
 * what concerns only one path is an error_is_about_path().
 */
struct sbx_backend {
	const char *name;
	/* May change the box's name.  The sandbox ends with us, even if we are killed... */
	int (*create)(struct sbx *box, const struct sbx_spec *spec, jv *handle, struct error *err);
	/* ...until this, once someone else knows its id. */
	void (*detach)(struct sbx *box);
	int (*list)(const struct sbx *any, jv *handles, struct error *err);
	int (*extend)(const struct sbx *box, long long ttl_ms, jv *handle, struct error *err);
	int (*delete)(struct sbx *box, struct error *err);
	/* A new socket for the commands and file requests of sandbox/client.h. */
	int (*connect)(const struct sbx *box, struct error *err);
	bool has_helper; /* which answers in the sandbox's place, and sets its own deadlines */
	void (*drop_helper)(const struct sbx *box); /* so that the next request starts a new one */
};

extern const struct sbx_backend local_backend;
