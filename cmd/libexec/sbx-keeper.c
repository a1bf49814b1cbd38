/* sbx-keeper: build one local sandbox, route its requests, and end it.  See local/processes.h. */
#include <err.h>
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
static bool has_name; /* once dropped, it may be another sandbox's */
static bool goes_on;  /* to another sandbox, after this one */

static int
set_time_left(int64_t ms)
{
	/* The extra nanosecond keeps a zero from disarming the timer. */
	const struct itimerspec left = { .it_value = { ms / 1000, ms % 1000 * 1000000 + 1 } };

	expires_at_ms = unix_ms() + ms;
	return timerfd_settime(lifetime, 0, &left, NULL);
}

static void
report_state(int socket)
{
	wire_reply(socket, WIRE_STATE, expires_at_ms, jail.guards, fields_get(&fields, "note"));
}

/* Once in our life. */
static int
prepare(void)
{
	sigset_t fatal;

	sigemptyset(&fatal);
	sigaddset(&fatal, SIGHUP);
	sigaddset(&fatal, SIGINT);
	sigaddset(&fatal, SIGTERM);
	sigprocmask(SIG_BLOCK, &fatal, NULL);
	/* This clock runs on while the machine sleeps. */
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
	if (layer_hold(&fields, err) < 0 || jail_start(&fields, &jail, err) < 0 ||
	    cgroup_obtain(fields_get(&fields, "cgroup"), fields_number(&fields, "memory"), &cgroup,
	        err) < 0 ||
	    jail_await(&jail, &cgroup, err) < 0 || proxy_start(&fields, jail.listener, err) < 0)
		return -1;
	return set_time_left(fields_number(&fields, "ttl")) < 0
	    ? cannot_isolate(err, "set the lifetime")
	    : 0;
}

/* The name goes first, so that no tool finds a sandbox that is half gone. */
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
	if (!goes_on)
		cgroup_remove(&cgroup);
}

/* The kernel needs a millisecond or two to tidy up, which is worth waiting for only if a guest
 * runs. */
static void
delete_and_report(int reply, bool empty)
{
	drop_name();
	if (!empty)
		end();
	layer_release();
	report_state(reply);
	end();
}

/* Gives false once the sandbox has been deleted. */
static bool
serve_request(void)
{
	WIRE_AUTO struct wire_message request = { 0 };
	int got = wire_receive(KEEPER_SOCKET, &request, NULL), reply = request.fds[FD_REPLY];
	uint32_t kind = request.header.kind;

	if (request.fd_count == 0 || request.sender != getuid())
		return true;
	if (got <= 0) {
		wire_reply(reply, WIRE_ERROR, 0, 0,
		    "protocol_error the sandbox was made by another version of sbx");
	} else if (kind == WIRE_DELETE) {
		delete_and_report(reply, request.header.value);
	} else if (kind == WIRE_INFO || kind == WIRE_EXTEND) {
		if (kind == WIRE_EXTEND && request.header.value >= 0)
			set_time_left(request.header.value);
		report_state(reply);
	} else if (wire_send(jail.channel, &request, NULL, MSG_DONTWAIT) < 0) {
		wire_reply(reply, WIRE_ERROR, 0, 0,
		    "sandbox_unresponsive the sandbox's init is not taking requests");
	}
	return got <= 0 || kind != WIRE_DELETE;
}

/* The creator's socket ends the sandbox when it closes, unless a byte has come first. */
static bool
is_let_go(struct pollfd *owner_fd)
{
	char byte;

	owner_fd->fd = -1;
	if (recv(KEEPER_CREATOR, &byte, 1, MSG_DONTWAIT) != 1)
		return false;
	goes_on = false;
	return true;
}

static void
serve(void)
{
	/* Any event after the first two ends the sandbox. */
	struct pollfd events[] = { { KEEPER_SOCKET, POLLIN, 0 }, { KEEPER_CREATOR, POLLIN, 0 },
		{ lifetime, POLLIN, 0 }, { signals, POLLIN, 0 }, { jail.pidfd, POLLIN, 0 } };
	int patience = fields_get(&fields, "build") ? 100 : -1;

	for (;;) {
		int ready = poll(events, COUNT(events), patience),
		    asked = events[0].revents == POLLIN,
		    detach = events[1].revents && is_let_go(&events[1]);

		if (ready != asked + detach || layer_is_overgrown(&fields))
			break;
		if (asked && !serve_request())
			return;
	}
	end();
	/* A setup that its builder did not end in person is unfinished. */
	layer_discard(&fields);
}

static int
keep(void)
{
	struct error failure;

	buf_resize(&fields, 0);
	if (fields_from_memfd(KEEPER_FIELDS, &fields) < 0 || !fields_get(&fields, "name"))
		errx(STATUS_FAILED, "this program is started by sbx-create");
	has_name = true;
	goes_on = false;
	if (start(&failure) < 0) {
		end();
		wire_reply_error(KEEPER_CREATOR, &failure);
		return -1;
	}
	goes_on = fields_get(&fields, "reuse");
	close(KEEPER_FIELDS);
	report_state(KEEPER_CREATOR);
	serve();
	return 0;
}

/* Leaves us with the descriptors of a new keeper, unless a signal comes or the creator has gone. */
static bool
await_another(void)
{
	struct pollfd events[] = { { signals, POLLIN, 0 }, { KEEPER_CREATOR, POLLIN, 0 } };
	struct wire_message offer = { .fd_count = 1 }, order;
	int pair[2];

	layer_release();
	/* The new ones come to lie in the same places, since those are the lowest that are free. */
	close_range(KEEPER_CREATOR, KEEPER_SOCKET, 0);
	if (poll(events, 1, 0) != 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) < 0)
		return false;
	offer.fds[0] = pair[1];
	return wire_send(KEEPER_IDLE, &offer, NULL, 0) == 0 && close(pair[1]) == 0 &&
	    poll(events, COUNT(events), -1) > 0 && events[1].revents &&
	    wire_receive(KEEPER_CREATOR, &order, NULL) > 0 && order.fd_count == 2 &&
	    order.fds[1] == KEEPER_SOCKET;
}

int
main(void)
{
	do {
		if (keep() < 0)
			return STATUS_FAILED;
	} while (goes_on && await_another());
	cgroup_remove(&cgroup);
	return 0;
}
