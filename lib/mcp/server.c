/* The loop that moves bytes between the client and the calls.  It blocks only in poll(). */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "mcp/calls.h"
#include "mcp/catalog.h"
#include "mcp/reader.h"

/* While this much is unread, no request is taken and no call starts. */
#define BACKLOG_LIMIT (8 << 20)
/* Calls may go on this long after our input ends, since a script closes it before it reads. */
#define GRACE_MS 3000

enum { INPUT, OUTPUT, HELPERS };

struct server {
	jv catalog;
	struct mcp_reader reader;
	struct mcp_calls calls;
	struct buf output;
	size_t written; /* of output */
	bool on_terminal, input_ended, output_broken;
	long long deadline; /* 0 until the client has closed our input */
};

static void
server_release(struct server *server)
{
	mcp_calls_release(&server->calls);
	mcp_reader_release(&server->reader);
	buf_release(&server->output);
	json_release(&server->catalog);
}

static size_t
backlog(const struct server *server)
{
	return server->output.len - server->written;
}

static void
send_reply(void *client, jv reply)
{
	struct server *server = client;
	BUF_AUTO struct buf line = { 0 };

	json_dump_line(&line, reply);
	jv_free(reply);
	if (server->on_terminal)
		text_escape(&server->output, line.data, line.len);
	else
		buf_add(&server->output, line.data, line.len);
}

/*
 * Writes what the client has room for.  O_NONBLOCK would affect all who share our stdout, but a
 * pipe that polls as writable takes PIPE_BUF bytes without blocking.
 */
static void
flush(struct server *server)
{
	struct pollfd room = { STDOUT_FILENO, POLLOUT, 0 };

	while (backlog(server) && !server->output_broken && poll(&room, 1, 0) > 0) {
		ssize_t done = write(STDOUT_FILENO, server->output.data + server->written,
		    MIN(backlog(server), PIPE_BUF));

		server->output_broken = done < 0 && errno != EAGAIN && errno != EINTR;
		server->written += MAX(done, 0);
	}
	/* Moving the rest only when it is the smaller part keeps the copying linear. */
	if (server->written > backlog(server)) {
		buf_drop_front(&server->output, server->written);
		server->written = 0;
	}
}

static void
end_line(struct server *server)
{
	JSON_AUTO jv message = jv_null();
	size_t size = server->reader.size;
	struct error err;
	int got = mcp_reader_end_line(&server->reader, &message, &err);

	if (got == 0)
		return;

	MCP_REQUEST_AUTO struct mcp_request request =
	    mcp_understand(server->catalog, message, got < 0 ? &err : NULL);

	if (request.action == MCP_REPLY)
		send_reply(server, json_take(&request.body));
	else if (request.action == MCP_CALL)
		mcp_calls_add(&server->calls, &request, size);
	else if (request.action == MCP_CANCEL)
		mcp_calls_cancel(&server->calls, request.id);
}

static void
read_input(struct server *server)
{
	char bytes[CHUNK];
	ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	for (ssize_t at = 0; at < got; at++) {
		at += mcp_reader_take(&server->reader, bytes + at, got - at);
		if (at < got)
			end_line(server);
	}
	server->input_ended = got <= 0;
	if (server->input_ended)
		end_line(server);
}

static int
step(struct server *server, struct error *err)
{
	bool has_room = backlog(server) < BACKLOG_LIMIT, reads = has_room && !server->input_ended;
	/* Even while we do not read, we must notice that the client has closed our input. */
	struct pollfd waits[HELPERS + MCP_WAITS] = {
		[INPUT] = { reads || !server->deadline ? STDIN_FILENO : -1,
		    reads ? POLLIN : POLLRDHUP, 0 },
		[OUTPUT] = { STDOUT_FILENO, backlog(server) ? POLLOUT : 0, 0 },
	};

	mcp_calls_prepare(&server->calls, waits + HELPERS);
	if (poll(waits, COUNT(waits), server->deadline ? ms_until(server->deadline) : -1) < 0)
		return errno == EINTR ? 0 : fail_errno(err, "cannot wait for the client");
	mcp_calls_listen(&server->calls, waits + HELPERS);
	if (waits[INPUT].revents && reads)
		read_input(server);
	if (!server->deadline && (server->input_ended || (waits[INPUT].revents && !reads)))
		server->deadline = now_ms() + GRACE_MS;
	server->output_broken = waits[OUTPUT].revents & (POLLERR | POLLHUP | POLLNVAL);
	flush(server);
	if (backlog(server) < BACKLOG_LIMIT)
		mcp_calls_advance(&server->calls);
	return 0;
}

static bool
is_done(const struct server *server)
{
	return server->output_broken || (server->deadline && now_ms() >= server->deadline) ||
	    (server->input_ended && !server->calls.first && !backlog(server));
}

int
mcp_serve(const struct mcp_settings *settings, struct error *err)
{
	__attribute__((cleanup(server_release))) struct server server = {
		.calls = { settings, send_reply, &server }, .on_terminal = isatty(STDOUT_FILENO)
	};

	if (mcp_catalog_load(settings->about_sandbox, &server.catalog, err) < 0)
		return -1;
	while (!is_done(&server))
		if (step(&server, err) < 0)
			return -1;
	mcp_calls_abort(&server.calls, "The call was stopped, because the server's input ended.");
	flush(&server);
	return backlog(&server) ? 128 + SIGPIPE : 0;
}
