/* The one table of operations.  Tools never ask which backend they are on. */
#pragma once
#include "json.h"
#include "tree/tree.h"

#define SBX_NAME_LIMIT 64

/* What sbx-create's flags ask for.  Zero and NULL leave the choice to the backend. */
struct sbx_spec {
	long long ttl_ms, memory, disk, procs;
	struct words env, labels, allow, mounts;
	const char *net, *setup, *from, *image, *size;
	long long setup_timeout_ms, setup_disk;
	bool setup_open_net; /* even under --allow */
	bool ends_with_us;   /* even if we are killed, where the backend can arrange that */
};

struct sbx_command {
	struct words argv, env;
	const char *cwd;
	long long timeout_ms;
	struct buf input; /* for stdin, followed by all that input_fd gives */
	int input_fd;     /* or -1 */
	/* Gets the output as it comes.  stream is 1 or 2; -1 kills the command. */
	int (*listen)(void *listener, int stream, const char *bytes, size_t len, struct error *err);
	void *listener;
};

struct sbx_outcome {
	enum { SBX_EXITED, SBX_SIGNALED, SBX_TIMEOUT, SBX_OUT_OF_MEMORY } status;
	int exit_code;
};

/*
 * A handle is the record's "sandbox".  A sandbox that is gone is sandbox_not_found everywhere, and
 * what concerns only one path is an error_is_about_path().
 */
struct sbx_backend {
	const char *name;
	/* A create that fails leaves nothing behind. */
	int (*create)(const char *name, const struct sbx_spec *spec, jv *handle, struct error *err);
	int (*list)(jv *handles, struct error *err);
	int (*extend)(const char *name, long long ttl_ms, jv *handle, struct error *err);
	int (*delete)(const char *name, struct error *err);

	int (*exec)(const char *name, const struct sbx_command *command,
	    struct sbx_outcome *outcome, struct error *err);
	/* Makes path, and any missing parents, a copy of the source's tree. */
	int (*put)(
	    const char *name, const char *path, struct tree_source *source, struct error *err);
	/* As tree_walk(), inside the sandbox. */
	int (*get)(const char *name, const char *path, int depth, struct tree_sink *sink,
	    struct error *err);
	int (*remove)(const char *name, const char *path, bool recursive, struct error *err);
};

extern const struct sbx_backend local_backend;
