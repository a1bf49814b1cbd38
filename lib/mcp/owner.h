/*
 * The owner is the helper that creates the sandbox, renews its lifetime, and deletes it when told
 * to stop.  It ends by itself if it cannot create the sandbox, or finds that it has gone.
 */
#pragma once
#include "mcp/helper.h"
#include "mcp/mcp.h"

/* Start from { 0 }. */
struct mcp_owner {
	struct mcp_helper helper;
	jv handle;           /* of the sandbox, while it can be used */
	unsigned generation; /* counts the sandboxes so far */
	bool lost;           /* a sandbox has gone, and the model has not been told */
};

/* Returns 1 if the sandbox is ready, 0 if it is on its way, or -1. */
int mcp_owner_demand(struct mcp_owner *owner, const struct mcp_settings *settings, struct error *);
/* Call this when the helper's socket is readable.  Fails if no sandbox could be created. */
int mcp_owner_listen(struct mcp_owner *owner, const struct mcp_settings *settings, struct error *);
/* Has the sandbox deleted.  The next demand makes a new one. */
void mcp_owner_discard(struct mcp_owner *owner);
/* Notes that the sandbox of this generation has gone. */
void mcp_owner_lose(struct mcp_owner *owner, unsigned generation);
