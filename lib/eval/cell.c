/* One cell's conversation with the server, which has a deadline at every step. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "eval/eval.h"
#include "eval/protocol.h"
#include "sandbox/stream.h"

/* A cell waits for its turn this much longer than its timeout, which outlasts a cell's grace. */
#define TURN_MS (EVAL_GRACE_MS + 2000)
/* A server may end while a cell waits for its turn, and the cell then goes to the next. */
#define CONNECTIONS 3
#define HUNG_UP 1

struct talk {
	int stream;
	struct buf request;
	size_t sent;
	long long timeout_ms, deadline;
	int64_t oom_kills; /* the sandbox's count before the cell */
	enum { WAITING, RUNNING, OVERDUE } phase;
	bool cancelled;
};

static void
send_more(struct talk *talk)
{
	ssize_t sent = send(talk->stream, talk->request.data + talk->sent,
	    talk->request.len - talk->sent, MSG_NOSIGNAL | MSG_DONTWAIT);

	/* If the server has gone, the next read says so. */
	if (sent >= 0 || errno != EAGAIN)
		talk->sent = sent < 0 ? talk->request.len : talk->sent + sent;
}

/* The server enforces the timeout.  The deadlines here only catch one that does not. */
static int
keep_time(struct talk *talk, const struct eval_reply *reply, struct error *err)
{
	if (talk->phase == WAITING && reply->ready) {
		talk->phase = RUNNING;
		talk->deadline = now_ms() + talk->timeout_ms;
	}
	if (now_ms() < talk->deadline)
		return 0;
	if (talk->phase == WAITING)
		return fail_for_now(err, "sandbox_busy",
		    "the cell did not run, because the interpreter was busy for all of its --timeout");
	if (talk->phase == OVERDUE)
		return fail(err, "sandbox_unresponsive",
		    "the sandbox's interpreter did not end the cell at its timeout");
	/* This counts from now, since a slow reader of our output may have held us up. */
	talk->phase = OVERDUE;
	talk->deadline = now_ms() + EVAL_GRACE_MS + io_timeout_ms();
	return 0;
}

/* Returns 0 once the reply has ended, HUNG_UP if the server has gone before that, or -1. */
static int
converse(struct talk *talk, struct eval_reply *reply, int interrupt, struct error *err)
{
	while (!reply->ended) {
		if (keep_time(talk, reply, err) < 0)
			return -1;
		if (reply->ready && talk->sent < talk->request.len)
			send_more(talk);

		bool all_sent = talk->sent == talk->request.len;
		struct pollfd events[] = {
			{ talk->stream, POLLIN | (reply->ready && !all_sent ? POLLOUT : 0), 0 },
			{ talk->cancelled ? -1 : interrupt, POLLIN, 0 },
		};

		if (poll(events, COUNT(events), ms_until(talk->deadline)) < 0 && errno != EINTR)
			return fail(err, "io_error", "cannot wait for the cell: %m");
		if (events[1].revents && !all_sent)
			return fail_for_now(
			    err, "interrupted", "the cell did not run, since we were interrupted");
		if (events[1].revents) {
			shutdown(talk->stream, SHUT_WR);
			talk->cancelled = true;
		}
		if (!(events[0].revents & ~POLLOUT))
			continue;
		if (read_some(talk->stream, &reply->unread) <= 0)
			return HUNG_UP;
		if (eval_reply_parse(reply, err) < 0)
			return -1;
	}
	return 0;
}

static int
connect_and_converse(
    struct sbx *box, struct talk *talk, struct eval_reply *reply, struct error *err)
{
	FD_AUTO int stream = interpreter_connect(box, &talk->oom_kills, err);

	if ((talk->stream = stream) < 0)
		return -1;
	buf_resize(&reply->unread, 0);
	talk->deadline = now_ms() + talk->timeout_ms + TURN_MS;

	int status = converse(talk, reply, interrupt_defer(), err);

	interrupt_allow();
	return status;
}

/* The worker is killed when its server ends. */
static int
note_hang_up(const struct sbx *box, struct eval_reply *reply, struct error *err)
{
	if (interpreter_forget(box, err) < 0)
		return -1;
	if (!reply->ready)
		return fail(err, "protocol_error", "the sandbox's interpreter takes no cell");
	reply->outcome = (struct sbx_outcome){ SBX_SIGNALED, 128 + SIGKILL };
	reply->state_lost = true;
	return 0;
}

int
eval_refuse_size(struct error *err)
{
	return fail(err, "too_large", "the cell passes the limit of 8 MiB; put the data in a file");
}

int
eval_cell(struct sbx *box, const char *code, size_t len, long long timeout_ms,
    struct eval_reply *reply, struct error *err)
{
	AUTO_FREE char *timeout = xformat("%lld", timeout_ms);
	struct talk talk = { .timeout_ms = timeout_ms };
	int status = HUNG_UP;

	if (len > EVAL_CODE_LIMIT)
		return eval_refuse_size(err);
	frames_add(&talk.request, CELL_CODE, code, len);
	frames_add(&talk.request, CELL_RUN, timeout, strlen(timeout));
	for (int i = 0; i < CONNECTIONS && status == HUNG_UP && !reply->ready; i++)
		status = connect_and_converse(box, &talk, reply, err);
	buf_release(&talk.request);
	if (status < 0 || (status == HUNG_UP && note_hang_up(box, reply, err) < 0))
		return -1;
	/* The server sees only the signal, and the init knows whether the kernel sent it. */
	if (reply->outcome.status == SBX_SIGNALED && reply->outcome.exit_code == 128 + SIGKILL &&
	    box_count_oom_kills(box) > talk.oom_kills)
		reply->outcome.status = SBX_OUT_OF_MEMORY;
	return 0;
}
