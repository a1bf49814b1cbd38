/* The calls that a client has made and that have not ended, in the order of their arrival. */
#pragma once
#include <poll.h>

#include "mcp/owner.h"
#include "mcp/protocol.h"

#define MCP_RUNNING_LIMIT 8
#define MCP_WAITS (MCP_RUNNING_LIMIT + 1) /* the owner has one too */

/* Start with the first three fields set, and the rest zero. */
struct mcp_calls {
	const struct mcp_settings *settings;
	void (*send)(void *client, jv reply); /* It takes ownership of the reply. */
	void *client;
	struct mcp_owner owner;
	struct mcp_call *first;
};

/* Takes the request's contents.  size is the length of its message. */
void mcp_calls_add(struct mcp_calls *calls, struct mcp_request *request, size_t size);
/* Stops the call that has this id, if there is one.  It gets no reply. */
void mcp_calls_cancel(struct mcp_calls *calls, jv id);
/* Stops every call, and answers each with this failure. */
void mcp_calls_abort(struct mcp_calls *calls, const char *message);
/* Starts the calls whose turn has come. */
void mcp_calls_advance(struct mcp_calls *calls);
/* Fills in what to poll, and afterwards acts on the outcome.  Nothing may come between the two. */
void mcp_calls_prepare(const struct mcp_calls *calls, struct pollfd waits[MCP_WAITS]);
void mcp_calls_listen(struct mcp_calls *calls, const struct pollfd waits[MCP_WAITS]);
/* Stops every call, and waits until the sandbox has been deleted. */
void mcp_calls_release(struct mcp_calls *calls);
