/* The keeper's life: it builds a sandbox, serves its requests, ends it, and may start over. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"

static struct buf fields;
static struct jail jail;
static struct cgroup cgroup = NO_CGROUP;
static int lifetime, signals;
static int64_t expires_at_ms;
static bool has_name; /* Once the name is dropped, another sandbox may take it. */
static bool reusable; /* The keeper will offer to keep another sandbox after this one. */

static int
set_time_left(int64_t ms)
{
	/* The extra nanosecond keeps a zero from disarming the timer. */
	const struct itimerspec left = { .it_value = { ms / 1000, ms % 1000 * 1000000 + 1 } };

	expires_at_ms = unix_ms() + ms;
	return timerfd_settime(lifetime, 0, &left, NULL);
}

static void
report_state(int socket, bool with_fields)
{
	static const char *const features[] = { FEATURES };
	BUF_AUTO struct buf state = { 0 };

	for (size_t i = 0; with_fields && i < COUNT(features); i++)
		fields_add(&state, "feature", features[i]);
	wire_reply_fields(
	    socket, WIRE_STATE, expires_at_ms, jail.guards, fields_get(&fields, "note"), &state);
}

/* Runs once, before the keeper's first sandbox. */
static int
prepare(void)
{
	sigset_t fatal;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGHUP);
	sigaddset(&fatal, SIGINT);
	sigaddset(&fatal, SIGTERM);
	sigprocmask(SIG_BLOCK, &fatal, NULL);
	/* This clock keeps running while the machine sleeps. */
	if (chdir("/") < 0 || raise_file_limit() < 0 ||
	    (lifetime = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)) < 0)
		return -1;
	return signals = signalfd(-1, &fatal, SFD_CLOEXEC);
}

static int
start(struct error *err)
{
	if (!signals && prepare() < 0)
		return cannot_isolate(err, "start the keeper");
	if (layer_hold(&fields, err) < 0 || limits_start_jail(&fields, &jail, &cgroup, err) < 0 ||
	    jail_await(&jail, &cgroup, err) < 0 || proxy_start(&fields, jail.listener, err) < 0)
		return -1;
	return set_time_left(fields_number(&fields, "ttl")) < 0
	    ? cannot_isolate(err, "set the lifetime")
	    : 0;
}

/* The name is removed first, so that no tool finds a sandbox that is half deleted. */
static void
drop_name(void)
{
	if (has_name)
		unlinkat(KEEPER_STATE_DIRECTORY, fields_get(&fields, "name"), 0);
	has_name = false;
}

static void
end(void)
{
	drop_name();
	proxy_end();
	jail_end(&jail);
	if (!reusable)
		cgroup_remove(&cgroup);
}

/*
 * The kernel needs a millisecond or two to remove a sandbox.  The reply waits for that only if
 * guest processes may still be running.
 */
static void
delete_and_report(int reply, bool empty, bool with_fields)
{
	drop_name();
	if (!empty)
		end();
	layer_release();
	report_state(reply, with_fields);
	end();
}

/*
 * Passes every request that is not the keeper's on to the init, which refuses unknown ones.
 * Returns false once the sandbox has been deleted.
 */
static bool
serve_request(void)
{
	WIRE_AUTO struct wire_message request = { 0 };
	int got = wire_receive(KEEPER_SOCKET, &request, NULL), reply = request.fds[FD_REPLY];
	uint32_t kind = request.header.kind;
	bool with_fields = request.header.detail & WIRE_READS_FIELDS;
	struct error err;

	if (request.fd_count == 0 || request.sender != getuid())
		return true;
	if (got <= 0) {
		wire_unsupported(&err);
		wire_reply_error(reply, &err);
	} else if (kind == WIRE_DELETE) {
		delete_and_report(reply, request.header.value, with_fields);
	} else if (kind == WIRE_INFO || kind == WIRE_EXTEND) {
		if (kind == WIRE_EXTEND && request.header.value >= 0)
			set_time_left(request.header.value);
		report_state(reply, with_fields);
	} else if (wire_send(jail.channel, &request, NULL, MSG_DONTWAIT) < 0) {
		wire_reply(reply, WIRE_ERROR, 0, 0,
		    "sandbox_unresponsive the sandbox's init is not taking requests");
	}
	return got <= 0 || kind != WIRE_DELETE;
}

/* The sandbox ends when its owner's socket closes, unless the owner detached by sending a byte. */
static bool
has_detached(struct pollfd *owner_fd)
{
	char byte;

	owner_fd->fd = -1;
	if (recv(KEEPER_CREATOR, &byte, 1, MSG_DONTWAIT) != 1)
		return false;
	reusable = false;
	return true;
}

static void
serve(void)
{
	/* Any event after the first two ends the sandbox. */
	struct pollfd events[] = { { KEEPER_SOCKET, POLLIN, 0 }, { KEEPER_CREATOR, POLLIN, 0 },
		{ lifetime, POLLIN, 0 }, { signals, POLLIN, 0 }, { jail.pidfd, POLLIN, 0 } };
	int check_ms = fields_get(&fields, "build") ? 100 : -1;

	for (;;) {
		int ready = poll(events, COUNT(events), check_ms),
		    asked = events[0].revents == POLLIN,
		    detach = events[1].revents && has_detached(&events[1]);

		if (ready != asked + detach || layer_is_overgrown(&fields))
			break;
		if (asked && !serve_request())
			return;
	}
	end();
	/* The tool that builds a setup deletes the sandbox when it is done, so this one is
	 * unfinished. */
	layer_discard(&fields);
}

static int
keep(struct error *err)
{
	buf_resize(&fields, 0);
	if (fields_from_memfd(KEEPER_FIELDS, &fields) < 0 || !fields_get(&fields, "name"))
		return fail(err, "usage", "this program is started by sbx-create");
	has_name = true;
	reusable = false;
	if (start(err) < 0) {
		end();
		wire_reply_error(KEEPER_CREATOR, err);
		return -1;
	}
	reusable = fields_get(&fields, "reuse");
	close(KEEPER_FIELDS);
	report_state(KEEPER_CREATOR, fields_get(&fields, "reads_fields"));
	serve();
	return 0;
}

/*
 * Offers this keeper to its creator, and waits for the descriptors that a new keeper starts with.
 * Returns false if a signal arrives or the creator has gone.
 */
static bool
await_next_sandbox(void)
{
	struct pollfd events[] = { { signals, POLLIN, 0 }, { KEEPER_CREATOR, POLLIN, 0 } };
	struct wire_message offer = { .fd_count = 1 }, assignment;
	int pair[2];

	layer_release();
	/* The new descriptors get the same numbers, because those are the lowest free ones. */
	close_range(KEEPER_CREATOR, KEEPER_SOCKET, 0);
	if (poll(events, 1, 0) != 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) < 0)
		return false;
	offer.fds[0] = pair[1];
	return wire_send(KEEPER_IDLE, &offer, NULL, 0) == 0 && close(pair[1]) == 0 &&
	    poll(events, COUNT(events), -1) > 0 && events[1].revents &&
	    wire_receive(KEEPER_CREATOR, &assignment, NULL) > 0 && assignment.fd_count == 2 &&
	    assignment.fds[1] == KEEPER_SOCKET;
}

int
keeper_run(struct error *err)
{
	do {
		if (keep(err) < 0)
			return -1;
	} while (reusable && await_next_sandbox());
	cgroup_remove(&cgroup);
	return 0;
}
