/*
 * The parts of sbx-init.  The init is the direct parent of every command, and it never blocks.  It
 * shares the guest's uid, but the guest cannot harm it: a pid 1 ignores the guest's signals, a
 * process that is not dumpable cannot be traced, and the seccomp filter denies the other calls.
 */
#pragma once
#include <dirent.h>
#include <stdnoreturn.h>
#include <sys/resource.h>

#include "local/processes.h"

struct init_config {
	struct buf fields; /* the creator's fields memory, procs, env and workdir */
	bool has_cgroup;
};

static inline const char *
init_path(const struct init_config *config, const struct guest_directory *directory)
{
	return guest_path(directory, fields_get(&config->fields, "workdir"));
}

/* Serves the keeper's requests until the keeper has gone. */
int jobs_serve(const struct init_config *config);

/* These run in a child of the init.  They apply the guest's limits and carry out one request. */
noreturn void run_command(
    const struct init_config *config, const struct wire_message *request, const struct buf *fields);
noreturn void run_file_request(
    const struct init_config *config, const struct wire_message *request);
/* Executes a command, or exits as a shell would. */
noreturn void execute(char **argv);
/* If the init watches the process's memory, the limit on its data is only a backstop. */
int apply_limits(const struct init_config *config, bool watched);

/*
 * Each request's processes carry a tag that they cannot change.  The tag is their RLIMIT_LOCKS,
 * which children inherit but Linux no longer uses.
 */
rlim_t tag_next(void);
int tag_set(rlim_t tag);
/* Loads the filter that keeps the guest from changing its tag. */
int tag_seal(void);
/* Returns the process's tag, or 0 if it has gone.  A zombie keeps its tag. */
rlim_t tag_of(pid_t pid);
/* Returns the next process in this listing of /proc that has the tag, or 0. */
pid_t tag_find(DIR *processes, rlim_t tag);
/* Kills every process that has this tag.  Returns how many it found, including zombies. */
int tag_kill(rlim_t tag);

/* usage.c: what a command's processes have used.  Start from { 0 }. */
struct usage {
	long long cpu_us;     /* of all processes together */
	long long ended_us;   /* the part of it from processes that the init has reaped */
	long long peak_bytes; /* the most resident memory that any one process has had */
};
void usage_add_ended(struct usage *usage, const struct rusage *ended);
/* Brings the figures up to date with the processes that are still there. */
void usage_sample(struct usage *usage, rlim_t tag);

/* changes.c: the init prepares a WIRE_WATCH, and a child adds the directories, which may be many.
 */
int changes_prepare(struct error *err);
noreturn void run_watch_request(const struct init_config *config);
void changes_forget(void);
/* Adds the field "changed" to a reply, if the sandbox is being watched. */
void changes_report(struct buf *fields);
