/*
 * The parts of sbx-init.  It is the parent of every command and shares the guest's uid, but the
 * guest cannot signal a pid 1, trace a process that is not dumpable, or get past the filter's rules
 * about it.  There is no process in between for the guest to attack, and the init never blocks.
 */
#pragma once
#include <stdnoreturn.h>
#include <sys/resource.h>

#include "local/processes.h"

struct init_config {
	struct buf fields; /* the creator's: memory, procs, env */
	bool has_cgroup;
};

/* Serves the keeper's requests until the keeper has gone. */
int jobs_serve(const struct init_config *config);

/* In a child of the init: take on the guest's limits and carry out one request. */
noreturn void run_command(const struct init_config *config, const struct wire_message *request);
noreturn void run_file_request(
    const struct init_config *config, const struct wire_message *request);
int apply_limits(const struct init_config *config);

/*
 * Each request's processes carry a tag that they cannot shed: their RLIMIT_LOCKS, which Linux
 * inherits but no longer uses.
 */
rlim_t tag_next(void);
int tag_set(rlim_t tag);
/* Loads the filter that keeps the guest from changing it. */
int tag_seal(void);
/* Kills whatever has this tag.  Gives how many it found, zombies too. */
int tag_kill(rlim_t tag);
