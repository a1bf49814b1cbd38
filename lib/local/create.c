/* Turns a spec into the keeper's fields, and starts the keeper. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "local/local.h"
#include "os.h"
#include "paths.h"
#include "sbx/sbx.h"

#define DEFAULT_MEMORY (4LL << 30)
#define DEFAULT_DISK (2LL << 30)
#define DEFAULT_PROCS 1024

/* The sandbox that ends with this process.  A tool holds one at a time. */
static struct {
	char name[SBX_NAME_LIMIT + 1];
	int socket;
} leash = { "", -1 };

void
local_release(const char *name)
{
	if (strcmp(name, leash.name) == 0)
		fd_close(&leash.socket);
}

static int
refuse_unsupported(const struct sbx_spec *spec, struct error *err)
{
	if (spec->size)
		return fail(err, "unsupported",
		    "the local backend has no --size; use --memory, --disk and --procs");
	if (spec->allow.count || spec->mounts.count || spec->setup || spec->from || spec->image)
		return fail(err, "unsupported",
		    "the local backend has no --allow, --mount, --setup, --from or --image; "
		    "use --net open and sbx-put");
	return 0;
}

static int
make_fields(const char *name, const struct sbx_spec *spec, struct buf *fields, struct error *err)
{
	long long memory = spec->memory ? spec->memory : DEFAULT_MEMORY;
	/* The disk is held in memory, and a full one must leave room to run `rm`. */
	long long disk = spec->disk ? spec->disk : MIN(DEFAULT_DISK, memory / 2);
	long long procs = spec->procs ? spec->procs : DEFAULT_PROCS;
	bool open_net = spec->net && strcmp(spec->net, "open") == 0;
	AUTO_FREE char *init = path_installed("libexec/sbx/sbx-init");
	JSON_AUTO jv note = json_object("labels", sbx_labels(&spec->labels), "limits",
	    json_object(
	        "memory", json_count(memory), "disk", json_count(disk), "procs", json_count(procs)),
	    "net", json_text(open_net ? "open" : "none"));
	BUF_AUTO struct buf note_text = { 0 };

	json_dump(&note_text, note);
	if (note_text.len > WIRE_TEXT_LIMIT)
		return fail(err, "too_large", "the labels pass the limit of 32 KiB");
	fields_add(fields, "name", name);
	fields_add(fields, "note", note_text.data);
	fields_add(fields, "init", init);
	fields_add(fields, "leash", spec->ends_with_us ? "" : NULL);
	fields_add(fields, "net", open_net ? "open" : NULL);
	fields_add(fields, "cgroup", env_value("SBX_CGROUP"));
	fields_add_number(fields, "ttl", spec->ttl_ms);
	fields_add_number(fields, "memory", memory);
	fields_add_number(fields, "disk", disk);
	fields_add_number(fields, "procs", procs);
	for (size_t i = 0; i < spec->env.count; i++)
		fields_add(fields, "env", spec->env.at[i]);
	return 0;
}

/* The keeper gets these descriptors and nothing else of ours: no variable, terminal or signal mask.
 */
static int
spawn_keeper(const int fds[KEEPER_FDS_END - KEEPER_CREATOR], struct error *err)
{
	AUTO_FREE char *program = path_installed("libexec/sbx/sbx-keeper");
	char *argv[] = { "sbx-keeper", NULL }, *envp[] = { NULL };
	int spare[KEEPER_FDS_END];
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all, none;
	pid_t keeper;

	posix_spawn_file_actions_init(&files);
	for (int fd = KEEPER_CREATOR; fd < KEEPER_FDS_END; fd++) {
		spare[fd] = fcntl(fds[fd - KEEPER_CREATOR], F_DUPFD_CLOEXEC, KEEPER_FDS_END);
		posix_spawn_file_actions_adddup2(&files, spare[fd], fd);
	}
	posix_spawn_file_actions_addclosefrom_np(&files, KEEPER_FDS_END);
	for (int fd = 0; fd < KEEPER_CREATOR; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	sigfillset(&all);
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(
	    &attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawn(&keeper, program, &files, &attributes, argv, envp);

	int status = errno ? fail(err, "io_error", "cannot start '%s': %m", program) : 0;

	for (int fd = KEEPER_CREATOR; fd < KEEPER_FDS_END; fd++)
		fd_close(&spare[fd]);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return status;
}

/* Gives the socket on which the keeper will report. */
static int
start_keeper(const char *name, const struct buf *fields, struct error *err)
{
	int pair[2];

	if (patient_pair(SOCK_SEQPACKET, pair, err) < 0)
		return -1;

	FD_AUTO int ours = pair[0], theirs = pair[1], memfd = fields_to_memfd(fields);

	if (memfd < 0)
		return fail_errno(err, "cannot describe the sandbox");

	FD_AUTO int listener = state_bind(name, err);

	if (listener < 0)
		return -1;
	if (spawn_keeper((int[]){ theirs, memfd, listener, state_folder(err) }, err) == 0)
		return fd_take(&ours);
	unlinkat(state_folder(err), name, 0);
	return -1;
}

int
local_create(const char *name, const struct sbx_spec *spec, jv *handle, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };

	if (refuse_unsupported(spec, err) < 0 || make_fields(name, spec, &fields, err) < 0)
		return -1;

	FD_AUTO int keeper = start_keeper(name, &fields, err);

	if (keeper < 0)
		return -1;
	/* There is time for chores while the keeper builds.  Our only children are earlier keepers.
	 */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	state_sweep();
	if (await_handle(keeper, name, handle, err) < 0)
		return -1;
	if (spec->ends_with_us) {
		snprintf(leash.name, sizeof leash.name, "%s", name);
		leash.socket = fd_take(&keeper);
	}
	return 0;
}
