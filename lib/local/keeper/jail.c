/*
 * Makes the namespaces and starts the init in them.  Over one socket pair:
 *
 *     keeper: the id maps are written     child: builds the jail
 *     keeper: here is the cgroup          child: WIRE_STATE with the guards and the proxy's socket
 *     keeper: passes requests on          child: executes the init, which finds them waiting
 *
 * A step that fails sends WIRE_ERROR instead, and nothing runs.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"
#include "proxy/proxy.h"

static int
write_map(pid_t child, const char *file, const char *text)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", child, file);

	return write_file(AT_FDCWD, path, 0, text);
}

/* A setup that has a root of its own is uid 0, because package managers insist on it. */
static int
guest_id(const struct buf *fields)
{
	return fields_get(fields, "own_root") ? 0 : GUEST_ID;
}

/* Root's guest must not be uid 0 on the host: it would own /usr and be exempt from limits. */
static int
map_ids(pid_t child, int id, bool root, struct error *err)
{
	AUTO_FREE char *uids = xformat("%d %u 1", id, root ? ROOTS_GUEST_ID : geteuid());
	AUTO_FREE char *gids = xformat("%d %u 1", id, root ? ROOTS_GUEST_ID : getegid());

	if ((!root && write_map(child, "setgroups", "deny") < 0) ||
	    write_map(child, "uid_map", uids) < 0 || write_map(child, "gid_map", gids) < 0)
		return cannot_isolate(
		    err, root ? "map the guest to uid 65533" : "map the guest's ids");
	return 0;
}

/* The process keeps its capabilities in the new namespace, because it leaves no uid 0 there. */
static int
become_guest(int id, bool root, struct error *err)
{
	if ((root && syscall(SYS_setgroups, 0, NULL) < 0) ||
	    syscall(SYS_setresgid, id, id, id) < 0 || syscall(SYS_setresuid, id, id, id) < 0)
		return cannot_isolate(err, "become the guest's user");
	/* This comes last, because a change of ids clears the parent-death signal. */
	return prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ? cannot_isolate(err, "tie the init to us") : 0;
}

static int
receive_from_keeper(int channel, struct wire_message *message, struct error *err)
{
	return wire_receive(channel, message, NULL) > 0 ? 0 : fail(err, "io_error", "no keeper");
}

/*
 * The init runs beside the guest, so it gets only these fields.  The others hold host paths and the
 * proxy's password.
 */
static int
select_init_fields(const struct buf *fields, struct error *err)
{
	static const char *const keys[] = { "memory", "procs", "env", "workdir", "net" };
	BUF_AUTO struct buf selected = { 0 };

	for (size_t i = 0; i < COUNT(keys); i++)
		FIELDS_EACH (value, fields, keys[i])
			fields_add(&selected, keys[i], value);
	if (fields_get(fields, "proxy"))
		fields_add_number(&selected, "proxy_port", PROXY_PORT);

	int memfd = fields_to_memfd(&selected);

	return memfd < 0 ? cannot_isolate(err, "prepare the init") : memfd;
}

/*
 * The init is executed through a read-only mount.  A guest can reach its file as /proc/self/exe,
 * and could otherwise change it on the host.
 */
static int
become_init(int channel, int init_fields, const struct wire_message *cgroup, struct error *err)
{
	int fds[] = { channel, init_fields, cgroup->fd_count ? cgroup->fds[0] : STDIN_FILENO,
		cgroup->fd_count ? cgroup->fds[1] : STDIN_FILENO };
	char *argv[] = { "sbx-init", cgroup->fd_count ? "cgroup" : NULL, NULL }, *envp[] = { NULL };
	sigset_t none;

	sigemptyset(&none);
	if (sigprocmask(SIG_SETMASK, &none, NULL) < 0 || setsid() < 0 ||
	    arrange_fds(fds, COUNT(fds), INIT_KEEPER) < 0)
		return cannot_isolate(err, "prepare the init");
	execve(INIT_PATH, argv, envp);
	_exit(1);
}

static int
build_jail(int channel, const struct buf *fields, bool root, struct error *err)
{
	struct wire_message built = { .header.kind = WIRE_STATE, .fds = { -1 } }, mapped, cgroup;
	struct host_files files;
	int guards = root ? GUARD_OWN_UID : 0, init_fields;

	if (network_prepare(fields, err) < 0 ||
	    (init_fields = select_init_fields(fields, err)) < 0 ||
	    receive_from_keeper(channel, &mapped, err) < 0 ||
	    rootfs_open(fields, &files, err) < 0 || become_guest(guest_id(fields), root, err) < 0)
		return -1;
	if (sethostname("sandbox", 7) < 0)
		return cannot_isolate(err, "name the sandbox");
	if (rootfs_enter(fields, &files, err) < 0 ||
	    network_enter(fields, &built.fds[0], err) < 0 ||
	    confine(guest_id(fields) == 0, &guards, err) < 0 ||
	    receive_from_keeper(channel, &cgroup, err) < 0)
		return -1;
	if (access(INIT_PATH, X_OK) < 0)
		return fail(err, "io_error",
		    "cannot execute '%s': %m; it must be executable by all",
		    fields_get(fields, "init"));
	built.header.detail = guards;
	built.fd_count = built.fds[0] >= 0;
	wire_send(channel, &built, NULL, 0);
	return become_init(channel, init_fields, &cgroup, err);
}

int
jail_start(const struct buf *fields, struct jail *jail, struct error *err)
{
	const long namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC |
	    CLONE_NEWUTS | CLONE_NEWCGROUP;
	bool root = runs_as_host_root();
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return cannot_isolate(err, "make a socket pair");

	FD_AUTO int theirs = pair[1];

	jail->channel = pair[0];
	/* The third argument is the same on both of our architectures. */
	jail->init =
	    (pid_t)syscall(SYS_clone, namespaces | CLONE_PIDFD | SIGCHLD, 0, &jail->pidfd, 0, 0);
	if (jail->init < 0)
		return cannot_isolate(err, "make the namespaces");
	if (jail->init == 0) {
		close(pair[0]);
		build_jail(theirs, fields, root, err);
		wire_reply_error(theirs, err);
		_exit(1);
	}
	if (map_ids(jail->init, guest_id(fields), root, err) < 0)
		return -1;
	wire_reply(jail->channel, WIRE_STATE, 0, 0, NULL);
	return 0;
}

static int
receive_from_jail(const struct jail *jail, struct wire_message *message, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };
	int got = wire_receive(jail->channel, message, &text);

	/* If the child exited with our message unread, a reset arrives before its error. */
	if (got == 0)
		got = wire_receive(jail->channel, message, &text);
	if (got <= 0)
		return fail(err, "io_error", "the sandbox's init ended or stalled as it started");
	return message->header.kind == WIRE_STATE
	    ? 0
	    : wire_error(&message->header, buf_string(&text), err);
}

int
jail_await(struct jail *jail, const struct cgroup *cgroup, struct error *err)
{
	const struct wire_message handover = { .header.kind = WIRE_STATE,
		.fds = { cgroup->join, cgroup->events },
		.fd_count = cgroup->directory >= 0 ? 2 : 0 };
	const struct timeval timeout = { .tv_sec = 30 };
	struct wire_message built;

	setsockopt(jail->channel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
	wire_send(jail->channel, &handover, NULL, 0);
	if (receive_from_jail(jail, &built, err) < 0)
		return -1;
	jail->listener = built.fd_count ? built.fds[0] : -1;
	jail->guards = (int)built.header.detail | (handover.fd_count ? GUARD_CGROUP : 0);
	return 0;
}

static void
kill_children_of(pid_t init)
{
	AUTO_FREE char *path = xformat("/proc/%d/task/%d/children", init, init);
	BUF_AUTO struct buf children = { 0 };
	long pid;

	read_file(AT_FDCWD, path, 1 << 20, &children);
	for (char *at = (char *)buf_string(&children); (pid = strtol(at, &at, 10)) > 1;)
		kill((pid_t)pid, SIGKILL);
}

void
jail_end(struct jail *jail)
{
	if (jail->init <= 0)
		return;
	/*
	 * The kernel kills every other process in a pid namespace before its pid 1 can be reaped.
	 */
	kill(jail->init, SIGKILL);
	/*
	 * The init cannot die while it sleeps on a lock that a guest process holds.  So kill its
	 * children, repeatedly, because their orphans become its children too.
	 */
	while (poll(&(struct pollfd){ jail->pidfd, POLLIN, 0 }, 1, 200) == 0)
		kill_children_of(jail->init);
	waitpid(jail->init, NULL, 0);
	jail->init = 0;
	close(jail->pidfd);
	close(jail->channel);
}
