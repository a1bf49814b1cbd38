/*
 * The kinds of frame, in the format of wire/frames.h, between a tool and the server.  An
 * interpreter outlasts an upgrade, so both sides ignore the kinds and fields that they do not know,
 * and no kind may change its meaning.
 */
#pragma once
#include "wire/frames.h"

enum cell_frame {
	/* The server sends this when the tool's turn comes.  No cell runs before it. */
	CELL_READY = 'r',
	/* The tool then sends these.  To interrupt the cell, it shuts down its side. */
	CELL_CODE = 'c', /* a piece of the cell */
	CELL_RUN = 'g',  /* the timeout in ms, in decimal */
	/* The server answers with pieces of these. */
	CELL_STDOUT = 'o',
	CELL_STDERR = 'e',
	CELL_VALUE = 'v',
	CELL_TRACEBACK = 't',
	CELL_IMAGE = 'i', /* An empty piece ends each image. */
	/* Its fields are wait_status, timed_out, state_lost, cpu_ms and peak_bytes. */
	CELL_END = 'x',
};
