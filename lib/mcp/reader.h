/* Cuts a client's bytes into messages, one to a line, in bounded memory. */
#pragma once
#include "json/json.h"

#define MCP_LINE_LIMIT (16 << 20)

/* Start from { 0 }. */
struct mcp_reader {
	struct buf line;
	/* The line without its nested values, from which a refused request's id can be read. */
	struct buf outline;
	size_t size, values, depth;
	bool in_string, escaped;
	const char *excess; /* the limit that the line has passed, or NULL */
};

/* Takes the bytes before the first newline, or all if there is none.  Returns their count. */
size_t mcp_reader_take(struct mcp_reader *reader, const char *bytes, size_t len);
/*
 * Ends the line, and leaves the reader ready for the next.  Returns 1 and the message, 0 if the
 * line is blank, or -1.  After a failure, *message is the outline, or null if that is malformed
 * too.
 */
int mcp_reader_end_line(struct mcp_reader *reader, jv *message, struct error *err);
void mcp_reader_release(struct mcp_reader *reader);
