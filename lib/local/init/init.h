/*
 * The parts of sbx-init.  The init is the direct parent of every command, and it never blocks.  It
 * shares the guest's uid, but the guest cannot harm it: a pid 1 ignores the guest's signals, a
 * process that is not dumpable cannot be traced, and the seccomp filter denies the other calls.
 */
#pragma once
#include <stdnoreturn.h>
#include <sys/resource.h>

#include "local/processes.h"

struct init_config {
	struct buf fields; /* the creator's fields memory, procs and env */
	bool has_cgroup;
};

/* Serves the keeper's requests until the keeper has gone. */
int jobs_serve(const struct init_config *config);

/* These run in a child of the init.  They apply the guest's limits and carry out one request. */
noreturn void run_command(const struct init_config *config, const struct wire_message *request);
noreturn void run_file_request(
    const struct init_config *config, const struct wire_message *request);
int apply_limits(const struct init_config *config);

/*
 * Each request's processes carry a tag that they cannot change.  The tag is their RLIMIT_LOCKS,
 * which children inherit but Linux no longer uses.
 */
rlim_t tag_next(void);
int tag_set(rlim_t tag);
/* Loads the filter that keeps the guest from changing its tag. */
int tag_seal(void);
/* Kills every process that has this tag.  Returns how many it found, including zombies. */
int tag_kill(rlim_t tag);
