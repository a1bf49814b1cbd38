/* One direction of a connection between two non-blocking sockets. */
#pragma once
#include <stdbool.h>

#include "base/buf.h"

struct flow {
	int from, to;
	struct buf held; /* what `to` has not taken yet; nothing more is read meanwhile */
	bool ended;
	/* A send found that `to` was reset.  The kernel says so once, so a read will not. */
	bool met_reset;
};

enum flow_result {
	FLOW_WAITS,    /* Nothing more can move until one of the sockets has an event. */
	FLOW_HAS_MORE, /* It has had its turn, and must get another. */
	FLOW_RESET,    /* `from` was reset, so what it sent may be incomplete. */
};

/* Moves bytes, and passes on their end.  `pipe` is empty and non-blocking, and is left empty. */
enum flow_result flow_move(struct flow *flow, const struct flow *opposite, const int pipe[2]);
