#include "sandbox/stream.h"

#include <sys/socket.h>

#include "base/os.h"

static int
ask_for_stream(const struct sbx *box, const char *address, int64_t value, struct buf *fields,
    struct error *err)
{
	fields_add(fields, "address", address);
	return request_send(box, WIRE_STREAM, value, fields, NULL, 0, err);
}

int
box_connect_start(const struct sbx *box, const char *address, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };

	return ask_for_stream(box, address, 0, &fields, err);
}

int
box_connect_finish(const struct sbx *box, int reply, struct error *err)
{
	return request_await_stream(reply, box, NULL, err);
}

int
box_connect(const struct sbx *box, const char *address, int64_t *oom_kills, struct error *err)
{
	FD_AUTO int reply = box_connect_start(box, address, err);

	return reply < 0 ? -1 : request_await_stream(reply, box, oom_kills, err);
}

static int
hold(const struct sbx *box, const char *address, int64_t *oom_kills, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };

	fields_add(&fields, "hold", "");

	FD_AUTO int reply = ask_for_stream(box, address, 0, &fields, err);

	return reply < 0 ? -1 : request_await_stream(reply, box, oom_kills, err);
}

int
box_hold(const struct sbx *box, const char *address, struct error *err)
{
	return hold(box, address, NULL, err);
}

int64_t
box_count_oom_kills(const struct sbx *box)
{
	int64_t count = -1;
	struct error ignored;
	int held = hold(box, TERMINAL_ADDRESS, &count, &ignored);

	fd_close(&held);
	return count;
}

int
box_terminal_open(struct sbx *box, const struct sbx_command *command, struct winsize size,
    cc_t erase, struct box_terminal *terminal, struct error *err)
{
	BUF_AUTO struct buf fields = command_fields(command);

	fields_add_number(&fields, "rows", size.ws_row);
	fields_add_number(&fields, "columns", size.ws_col);
	fields_add_number(&fields, "erase", erase);
	box->idle = false;
	terminal->reply = ask_for_stream(box, TERMINAL_ADDRESS, command->timeout_ms, &fields, err);
	terminal->stream = terminal->reply < 0 ? -1 : box_connect_finish(box, terminal->reply, err);
	return terminal->stream < 0 ? -1 : 0;
}

void
box_terminal_kill(const struct sbx *box, struct box_terminal *terminal)
{
	struct sbx_outcome outcome;
	struct error ignored;

	send(terminal->reply, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	box_terminal_outcome(box, terminal, &outcome, &ignored);
}

int
box_terminal_outcome(const struct sbx *box, const struct box_terminal *terminal,
    struct sbx_outcome *outcome, struct error *err)
{
	struct wire_header ended;

	if (request_await(terminal->reply, box, WIRE_ENDED, &ended, NULL, err) < 0)
		return -1;
	*outcome = command_outcome(&ended);
	return 0;
}

void
box_terminal_close(struct box_terminal *terminal)
{
	fd_close(&terminal->reply);
	fd_close(&terminal->stream);
}
