/*
 * What a message asks for, and the form of its reply.  Versions up to 2025-11-25 agree on a version
 * in "initialize".  Later ones name theirs in each request, and their results have more fields.  So
 * a request alone decides how it is answered, and there is no state here.
 */
#pragma once
#include "json/json.h"

struct mcp_request {
	enum {
		MCP_IGNORE,
		MCP_REPLY, /* body is the whole reply */
		MCP_CALL,  /* body holds valid arguments for the tool */
		MCP_CANCEL /* id is that of the call to cancel */
	} action;
	jv id, body;
	const char *tool; /* The catalog owns this name. */
	bool modern;      /* it named a version that has no handshake */
};

#define MCP_REQUEST_AUTO __attribute__((cleanup(mcp_request_release)))
/* unread is the reader's error, or NULL if the message is whole. */
struct mcp_request mcp_understand(jv catalog, jv message, const struct error *unread);
/* Returns the reply that carries this result, and takes ownership of the result. */
jv mcp_reply(const struct mcp_request *request, jv result);
void mcp_request_release(struct mcp_request *request);
