/*
 * The parts of sbx-init.  It is the parent of every command and shares the guest's uid, but the
 * guest cannot signal a pid 1, trace a process that is not dumpable, or get past the filter's rules
 * about it.  There is no process in between for the guest to attack, and the init never blocks.
 */
#pragma once
#include <stdnoreturn.h>
#include <sys/resource.h>

#include "local/wire.h"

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
 * Each request's processes carry a tag that they cannot shed: their hard RLIMIT_LOCKS, which Linux
 * inherits but no longer uses.  Tags count down, and a process can only lower a hard limit, so it
 * can never pass for the background job of an earlier command.
 */
rlim_t tag_next(void);
int tag_wear(rlim_t tag);
/* Kills whatever has this tag, or one never given out.  Gives how many it found, zombies too. */
int tag_kill(rlim_t tag);
