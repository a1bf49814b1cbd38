/*
 * Connects a tool to a listener of the guest.  The init only makes the connection, and then hands
 * the socket over, so it starts no process and copies no byte.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os.h"
#include "local/init/init.h"

/* A Unix socket cannot be polled for room in its listener's backlog, so it is tried this often. */
#define RETRY_MS 10
/* Linux 6.16 added this option, with the same number on both of our architectures. */
#define OPTION_PASS_RIGHTS 83

/* A connection that is still being made. */
struct attempt {
	int reply;
	int socket; /* -1 between tries */
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un named;
	} to;
	socklen_t to_len;
};

static struct attempt attempts[MAX_CONNECTING];
static int attempt_count;

static int
aim_at_port(
    const struct init_config *config, const char *text, struct attempt *attempt, struct error *err)
{
	long port = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);

	if (port < 1 || port > UINT16_MAX)
		return fail(err, "usage", "'%.100s' is no port; use 1 to 65535", text);
	/* In these two cases the listener would be the host's. */
	if (fields_get(&config->fields, "net"))
		return fail(err, "unsupported",
		    "under --net open the sandbox has the host's own ports; connect to localhost:%ld",
		    port);
	if (port == fields_number(&config->fields, "proxy_port"))
		return fail(err, "permission_denied",
		    "port %ld is the proxy of --allow, and no server of the guest; use another",
		    port);
	attempt->to.v4 = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	attempt->to_len = sizeof attempt->to.v4;
	return 0;
}

static int
aim_at_name(const char *name, struct attempt *attempt, struct error *err)
{
	size_t len = strlen(name), room = sizeof attempt->to.named.sun_path - 1;

	if (len < 1 || len > room)
		return fail(err, "usage", "a socket's name must have 1 to %zu bytes", room);
	attempt->to.named = (struct sockaddr_un){ AF_UNIX };
	memcpy(attempt->to.named.sun_path + 1, name, len);
	attempt->to_len = offsetof(struct sockaddr_un, sun_path) + 1 + len;
	return 0;
}

static int
aim(const struct init_config *config, const char *address, struct attempt *attempt,
    struct error *err)
{
	if (strncmp(address, "tcp:", 4) == 0)
		return aim_at_port(config, address + 4, attempt, err);
	if (strncmp(address, "unix:", 5) == 0)
		return aim_at_name(address + 5, attempt, err);
	return wire_unsupported(err);
}

/* Returns 0 once connected, or else an errno, which is EINPROGRESS while the answer is awaited. */
static int
try_to_connect(struct attempt *attempt)
{
	int family = attempt->to.any.sa_family;

	if (attempt->socket < 0) {
		attempt->socket = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (attempt->socket < 0)
			return errno;
		/* Where the kernel can, it keeps the guest from sending descriptors to the tool. */
		if (family == AF_UNIX)
			setsockopt(attempt->socket, SOL_SOCKET, OPTION_PASS_RIGHTS, &(int){ 0 },
			    sizeof(int));
	}
	if (connect(attempt->socket, &attempt->to.any, attempt->to_len) == 0)
		return 0;
	return errno == EALREADY ? EINPROGRESS : errno;
}

/*
 * Under --net open, an abstract socket may be the host's, whose process has no number in here.  And
 * TCP connects a socket to itself if it happens to get the very port that it asks for.
 */
static bool
has_reached_guest(const struct attempt *attempt)
{
	struct ucred peer = { 0 };
	struct sockaddr_in6 own = { 0 }; /* Both families have the port in the same place. */
	socklen_t peer_len = sizeof peer, own_len = sizeof own;

	if (attempt->to.any.sa_family == AF_UNIX)
		return getsockopt(attempt->socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_len) ==
		    0 &&
		    peer.pid > 0;
	return getsockname(attempt->socket, (struct sockaddr *)&own, &own_len) == 0 &&
	    own.sin6_port != attempt->to.v6.sin6_port;
}

static int
explain(const struct attempt *attempt, int number, struct error *err)
{
	AUTO_FREE char *place = attempt->to.any.sa_family == AF_UNIX
	    ? xformat("the socket '%.107s'", attempt->to.named.sun_path + 1)
	    : xformat("port %d", ntohs(attempt->to.v4.sin_port));

	if (number == ETIMEDOUT)
		return fail_for_now(
		    err, "sandbox_unresponsive", "the server on %s takes no connections", place);
	if (errno_is_shortage(number) || number == ENOBUFS)
		return fail_for_now(
		    err, "sandbox_busy", "cannot connect to %s: %s", place, strerror(number));
	return fail(err, "connection_refused", "nothing in the sandbox listens on %s", place);
}

/* Returns true once the tool has its answer. */
static bool
proceed(struct attempt *attempt)
{
	int number = try_to_connect(attempt), family = attempt->to.any.sa_family;
	struct error err;

	if (number == EINPROGRESS)
		return false;
	if (number == 0 && has_reached_guest(attempt)) {
		wire_reply_stream(attempt->reply, attempt->socket, count_oom_kills());
		return true;
	}
	fd_close(&attempt->socket);
	if (family == AF_UNIX && number == EAGAIN)
		return false;
	if (family == AF_INET && (number == 0 || number == ECONNREFUSED)) {
		attempt->to.v6 = (struct sockaddr_in6){ AF_INET6, attempt->to.v4.sin_port,
			.sin6_addr = IN6ADDR_LOOPBACK_INIT };
		attempt->to_len = sizeof attempt->to.v6;
		return proceed(attempt);
	}
	explain(attempt, number, &err);
	wire_reply_error(attempt->reply, &err);
	return true;
}

/* Every holder gets the same pipe.  Nothing is written to it, and it closes when the init dies. */
static int
hold(int reply, struct error *err)
{
	static int ends[2] = { -1, -1 };

	if (ends[0] < 0 && pipe2(ends, O_CLOEXEC) < 0)
		return fail_for_now(err, "sandbox_busy", "the sandbox cannot make a pipe: %m");
	wire_reply_stream(reply, ends[0], count_oom_kills());
	return 0;
}

static void
forget(int index)
{
	fd_close(&attempts[index].reply);
	fd_close(&attempts[index].socket);
	attempts[index] = attempts[--attempt_count];
}

int
connections_start(const struct init_config *config, struct wire_message *request,
    const struct buf *fields, struct error *err)
{
	const char *address = fields_get(fields, "address");
	struct attempt attempt = { .socket = -1 };

	if (!address)
		return fail(err, "protocol_error", "the request names no address");
	if (strcmp(address, TERMINAL_ADDRESS) != 0 && aim(config, address, &attempt, err) < 0)
		return -1;
	if (fields_get(fields, "hold"))
		return hold(request->fds[FD_REPLY], err);
	if (attempt_count == MAX_CONNECTING)
		return fail_for_now(err, "sandbox_busy",
		    "the sandbox's servers are keeping %d connections waiting", MAX_CONNECTING);
	attempt.reply = fd_take(&request->fds[FD_REPLY]);
	attempts[attempt_count++] = attempt;
	if (proceed(&attempts[attempt_count - 1]))
		forget(attempt_count - 1);
	return 0;
}

int
connections_watch(struct pollfd *events, int *wait_ms)
{
	for (int i = 0; i < attempt_count; i++) {
		events[2 * i] = (struct pollfd){ attempts[i].reply, POLLIN, 0 };
		events[2 * i + 1] = (struct pollfd){ attempts[i].socket, POLLOUT, 0 };
		if (attempts[i].socket < 0)
			shorten_wait(wait_ms, RETRY_MS);
	}
	return 2 * attempt_count;
}

void
connections_advance(const struct pollfd *events)
{
	for (int i = attempt_count - 1; i >= 0; i--) {
		bool cancelled = events[2 * i].revents,
		     due = events[2 * i + 1].revents || attempts[i].socket < 0;

		if (cancelled || (due && proceed(&attempts[i])))
			forget(i);
	}
}
