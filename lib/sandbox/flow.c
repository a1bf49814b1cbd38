#include "sandbox/flow.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os.h"

/* The most that a flow takes at once, and so the most that it holds. */
#define PIECE (128 << 10)
#define PIECES_IN_A_TURN 16

/* Moves a piece through the pipe, which spares two copies, and holds what `to` does not take. */
static ssize_t
splice_piece(struct flow *flow, const int pipe[2])
{
	ssize_t got = splice(flow->from, NULL, pipe[1], NULL, PIECE, SPLICE_F_NONBLOCK);

	if (got <= 0)
		return got;

	ssize_t sent = splice(pipe[0], NULL, flow->to, NULL, got, SPLICE_F_NONBLOCK);
	ssize_t left = got - MAX(sent, 0);

	flow->met_reset |= sent < 0 && errno == ECONNRESET;
	if (left && read(pipe[0], buf_reserve(&flow->held, left), left) == left)
		buf_resize(&flow->held, left);
	return got;
}

/* Returns what read() would.  splice() stops at TCP's urgent data, so read() has the last word. */
static ssize_t
take_piece(struct flow *flow, const int pipe[2])
{
	char bytes[4096];
	ssize_t got = splice_piece(flow, pipe);

	if (got > 0 || (got < 0 && errno == ECONNRESET))
		return got;
	if ((got = read(flow->from, bytes, sizeof bytes)) > 0)
		buf_add(&flow->held, bytes, got);
	return got;
}

enum flow_result
flow_move(struct flow *flow, const struct flow *opposite, const int pipe[2])
{
	for (int piece = 0; piece < PIECES_IN_A_TURN; piece++) {
		/* A peer that has stopped reading may still have an answer, in the other flow. */
		if (send_some(flow->to, &flow->held) < 0) {
			flow->ended = true;
			flow->met_reset |= errno == ECONNRESET;
		}
		if (flow->held.len && !flow->ended)
			return FLOW_WAITS;
		buf_release(&flow->held);
		if (flow->ended)
			return FLOW_WAITS;

		ssize_t got = take_piece(flow, pipe);

		if (got < 0)
			return errno == EAGAIN ? FLOW_WAITS : FLOW_RESET;
		if (got == 0 && opposite->met_reset)
			return FLOW_RESET;
		if ((flow->ended = got == 0))
			shutdown(flow->to, SHUT_WR);
	}
	return FLOW_HAS_MORE;
}
