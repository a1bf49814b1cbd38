#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "local/local.h"
#include "os.h"
#include "units.h"

long long
patience_ms(void)
{
	long long ms =
	    env_value("SBX_PATIENCE") ? parse_duration_ms(env_value("SBX_PATIENCE")) : -1;

	return ms > 0 ? ms : 30000;
}

int
be_patient(int socket)
{
	const struct timeval patience = { patience_ms() / 1000, patience_ms() % 1000 * 1000 };

	if (setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
		return -1;
	return setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

int
patient_pair(int type, int pair[2], struct error *err)
{
	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, pair) < 0)
		return fail(err, "io_error", "cannot make a socket pair: %m");
	be_patient(pair[0]);
	return 0;
}

static int
no_answer(const char *name, struct error *err)
{
	if (errno == ECONNREFUSED || errno == EPIPE)
		return fail(err, "sandbox_not_found",
		    "the sandbox 'local:%s' ended meanwhile: it expired or was deleted; see --ttl",
		    name);
	if (errno != EAGAIN)
		return fail(
		    err, "protocol_error", "cannot talk to the sandbox 'local:%s': %m", name);
	error_set(err, "sandbox_unresponsive",
	    "the sandbox 'local:%s' did not answer within SBX_PATIENCE, %g s", name,
	    (double)patience_ms() / 1000);
	err->retryable = true;
	return -1;
}

/* Descriptors in flight count per user against the sender's limit, and a guest can park some. */
static int
send_with_room(int socket, const struct wire_message *request)
{
	if (wire_send(socket, request, NULL, 0) == 0)
		return 0;
	return errno == ETOOMANYREFS && raise_file_limit() == 0
	    ? wire_send(socket, request, NULL, 0)
	    : -1;
}

int
request_send(const char *name, enum wire_kind kind, int64_t value, const struct buf *fields,
    const int *fds, int fd_count, struct error *err)
{
	struct wire_message request = { .header = { 0, kind, value, 0 } };
	FD_AUTO int keeper = state_connect(name, err);
	int pair[2];

	if (keeper < 0 || patient_pair(SOCK_SEQPACKET, pair, err) < 0)
		return -1;

	FD_AUTO int ours = pair[0], theirs = pair[1], memfd = fields ? fields_to_memfd(fields) : -1;

	if (fields && memfd < 0)
		return errno == EFBIG ? fail(err, "too_large",
		                            "a command and its environment pass the limit "
		                            "of 8 MiB; put the data in a file")
		                      : fail(err, "io_error", "cannot make the request: %m");
	request.fds[request.fd_count++] = theirs;
	if (fields)
		request.fds[request.fd_count++] = memfd;
	for (int i = 0; i < fd_count; i++)
		request.fds[request.fd_count++] = fds[i];
	return send_with_room(keeper, &request) < 0 ? no_answer(name, err) : fd_take(&ours);
}

int
request_await(int socket, const char *name, enum wire_kind kind, struct wire_header *reply,
    struct buf *text, struct error *err)
{
	WIRE_AUTO struct wire_message message = { 0 };
	BUF_AUTO struct buf unwanted = { 0 };
	int got = wire_receive(socket, &message, text ? text : &unwanted);

	if (got > 0 && message.header.kind == WIRE_ERROR)
		return wire_error(buf_string(text ? text : &unwanted), err);
	*reply = message.header;
	if (got > 0 && message.header.kind == kind)
		return 0;
	if (got >= 0)
		errno = got ? EPROTO : EPIPE;
	return no_answer(name, err);
}

/* How each guard is enforced. */
static jv
describe_guards(const char *net, int64_t found)
{
	bool shared = strcmp(net, "open") == 0;

	return json_object("namespaces",
	    json_text(
	        shared ? "user mount pid ipc uts cgroup" : "user mount pid net ipc uts cgroup"),
	    "uid", json_text(found & GUARD_OWN_UID ? "reserved" : "caller"), "capabilities",
	    json_text("none"), "syscalls", json_text("seccomp"), "landlock",
	    json_text(found & GUARD_LANDLOCK_SCOPES ? "files sockets signals"
	            : found & GUARD_LANDLOCK        ? "files"
	                                            : "unavailable"),
	    "net", json_text(net), "memory", json_text(found & GUARD_CGROUP ? "cgroup" : "rlimit"),
	    "procs", json_text("rlimit"), "disk", json_text("tmpfs"), "lifetime",
	    json_text("keeper"));
}

int
await_handle(int socket, const char *name, jv *handle, struct error *err)
{
	AUTO_FREE char *id = xformat("local:%s", name);
	BUF_AUTO struct buf text = { 0 };
	JSON_AUTO jv note = jv_null();
	struct wire_header state = { 0 };

	if (request_await(socket, name, WIRE_STATE, &state, &text, err) < 0 ||
	    json_parse(text.data, text.len, &note, err) < 0)
		return -1;
	if (!handle)
		return 0;
	json_replace(handle,
	    json_object("id", json_text(id), "workdir", json_text(GUEST_WORKDIR), "expires_at",
	        json_time(state.value / 1000)));
	json_merge(handle, note);
	json_set(handle, "guards", describe_guards(json_string(note, "guards.net"), state.detail));
	return 0;
}
