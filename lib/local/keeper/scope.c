/*
 * Asks systemd for a scope: a unit that holds the keeper, and whose cgroup is the keeper's to
 * divide.  Only systemd can move a process out of a login session, whose cgroup belongs to root.
 * It removes the scope, and every cgroup in it, when the last process has gone.
 *
 * The one D-Bus call is written by hand, because the keeper is static and libsystemd is not.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os.h"
#include "local/keeper/keeper.h"

#define SILENCE_SECONDS 3
#define PATIENCE_MS 10000
#define MAX_MESSAGE (1 << 20)

enum { METHOD_CALL = 1, METHOD_ERROR = 3, SIGNAL = 4 };
enum { FIELD_PATH = 1, FIELD_INTERFACE, FIELD_MEMBER, FIELD_SIGNATURE = 8 };
/* Where a message's header has its type and its two lengths, and where its fields start. */
enum { TYPE_AT = 1, BODY_LENGTH_AT = 4, FIELDS_LENGTH_AT = 12, FIELDS_AT = 16 };

static void
align(struct buf *message, size_t size)
{
	while (message->len % size)
		buf_add(message, "", 1);
}

static void
add_number(struct buf *message, uint32_t number)
{
	align(message, sizeof number);
	buf_add(message, &number, sizeof number);
}

static void
add_string(struct buf *message, const char *text)
{
	add_number(message, strlen(text));
	buf_add(message, text, strlen(text) + 1);
}

static void
add_signature(struct buf *message, const char *types)
{
	buf_format(message, "%c%s%c", (int)strlen(types), types, '\0');
}

/* Fills in the length at this offset with the count of the bytes from `start` on. */
static void
set_length(struct buf *message, size_t at, size_t start)
{
	uint32_t length = message->len - start;

	memcpy(message->data + at, &length, sizeof length);
}

static void
add_field(struct buf *message, char code, const char *type, const char *value)
{
	align(message, 8);
	buf_add(message, &code, 1);
	add_signature(message, type);
	(*type == 'g' ? add_signature : add_string)(message, value);
}

static void
start_property(struct buf *message, const char *name, const char *type)
{
	align(message, 8);
	add_string(message, name);
	add_signature(message, type);
}

static void
add_properties(struct buf *message)
{
	add_number(message, 0);

	size_t length_at = message->len - sizeof(uint32_t), start = roundup(message->len, 8);

	start_property(message, "Description", "s");
	add_string(message, "sbx sandbox");
	start_property(message, "Delegate", "b");
	add_number(message, true);
	start_property(message, "CollectMode", "s");
	add_string(message, "inactive-or-failed");
	/* Pid 0 means the sender, which is right even if systemd is in another pid namespace. */
	start_property(message, "PIDs", "au");
	add_number(message, sizeof(uint32_t));
	add_number(message, 0);
	set_length(message, length_at, start);
}

static void
write_call(struct buf *message, const char *unit)
{
	/* Both of our architectures are little-endian.  The numbers are length, serial, length. */
	buf_add(message, (char[]){ 'l', METHOD_CALL, 0, 1 }, 4);
	add_number(message, 0);
	add_number(message, 1);
	add_number(message, 0);
	add_field(message, FIELD_PATH, "o", "/org/freedesktop/systemd1");
	add_field(message, FIELD_INTERFACE, "s", "org.freedesktop.systemd1.Manager");
	add_field(message, FIELD_MEMBER, "s", "StartTransientUnit");
	add_field(message, FIELD_SIGNATURE, "g", "ssa(sv)a(sa(sv))");
	set_length(message, FIELDS_LENGTH_AT, FIELDS_AT);
	align(message, 8);

	size_t body = message->len;

	add_string(message, unit);
	add_string(message, "fail");
	add_properties(message);
	add_number(message, 0); /* There are no auxiliary units. */
	align(message, 8);
	set_length(message, BODY_LENGTH_AT, body);
}

/* This is the socket that systemctl uses.  It is there even where the user has no session bus. */
static int
connect_to_manager(void)
{
	static const char greeting[] = "\0AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n";
	const struct timeval limit = { .tv_sec = SILENCE_SECONDS };
	struct sockaddr_un address = { AF_UNIX, "/run/systemd/private" };
	FD_AUTO int manager = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	BUF_AUTO struct buf answer = { 0 };

	if (geteuid() != 0)
		snprintf(address.sun_path, sizeof address.sun_path, "/run/user/%u/systemd/private",
		    geteuid());
	if (setsockopt(manager, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) < 0 ||
	    setsockopt(manager, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) < 0 ||
	    connect(manager, (struct sockaddr *)&address, sizeof address) < 0 ||
	    send(manager, greeting, sizeof greeting - 1, MSG_NOSIGNAL) < 0)
		return -1;
	/* The answer is "DATA", and then "OK" with an id of 32 digits.  Signals may follow it. */
	size_t size = strlen("DATA\r\nOK \r\n") + 32;

	if (recv(manager, buf_reserve(&answer, size), size, MSG_WAITALL) != (ssize_t)size)
		return -1;
	return memcmp(answer.data, "DATA\r\nOK ", 9) == 0 ? fd_take(&manager) : -1;
}

static int
receive_message(int manager, struct buf *message)
{
	uint32_t header[FIELDS_AT / 4];

	if (recv(manager, header, sizeof header, MSG_WAITALL) != sizeof header)
		return -1;

	size_t rest = roundup((size_t)header[FIELDS_LENGTH_AT / 4], 8) + header[BODY_LENGTH_AT / 4];

	buf_resize(message, 0);
	buf_add(message, header, sizeof header);
	if (rest > MAX_MESSAGE ||
	    recv(manager, buf_reserve(message, rest), rest, MSG_WAITALL) != (ssize_t)rest)
		return -1;
	buf_resize(message, sizeof header + rest);
	return 0;
}

static bool
mentions(const struct buf *message, const char *text)
{
	return memmem(message->data, message->len, text, strlen(text) + 1);
}

/* The reply says only that a job is queued.  A signal says that it has ended, well or badly. */
static int
await_job(int manager, const char *unit)
{
	BUF_AUTO struct buf message = { 0 };

	for (long long deadline = now_ms() + PATIENCE_MS; now_ms() < deadline;) {
		if (receive_message(manager, &message) < 0 || message.data[TYPE_AT] == METHOD_ERROR)
			break;
		if (message.data[TYPE_AT] == SIGNAL && mentions(&message, "JobRemoved") &&
		    mentions(&message, unit))
			return 0;
	}
	return -1;
}

/*
 * Leaves a child in the session or service that started us.  Without it, a logout would empty the
 * session, and systemd would stop the user's manager with all of its scopes.  The child's death
 * sends us SIGTERM, so whatever ends that session or service still ends the sandbox.
 */
static int
leave_anchor(void)
{
	pid_t keeper = getpid(), anchor = (pid_t)syscall(SYS_clone, SIGTERM, 0, 0, 0, 0);
	sigset_t none;

	if (anchor != 0)
		return anchor;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	close_range(0, ~0U, 0);
	prctl(PR_SET_NAME, "sbx-anchor");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == keeper)
		pause();
	_exit(0);
}

static char *
start_scope(void)
{
	FD_AUTO int manager = connect_to_manager();
	BUF_AUTO struct buf call = { 0 };
	char token[TOKEN_SIZE];

	random_token(token);

	AUTO_FREE char *unit = xformat("sbx-%s.scope", token);

	write_call(&call, unit);
	if (manager < 0 || leave_anchor() < 0 ||
	    send(manager, call.data, call.len, MSG_NOSIGNAL) < 0 || await_job(manager, unit) < 0)
		return NULL;

	AUTO_FREE char *own = cgroup_own_path();
	FD_AUTO int scope = own && strstr(own, unit) ? open(own, O_PATH | O_CLOEXEC) : -1;

	/* A cgroup that holds a process cannot have limited children, so we move one level down. */
	if (scope < 0 || mkdirat(scope, "keeper", 0755) < 0 ||
	    write_file(scope, "keeper/cgroup.procs", 0, "0") < 0 ||
	    write_file(scope, "cgroup.subtree_control", 0, "+memory") < 0)
		return NULL;
	return xformat("%s", own);
}

const char *
scope_obtain(void)
{
	static bool asked;
	static char *path;

	if (!asked)
		path = start_scope();
	asked = true;
	return path;
}
