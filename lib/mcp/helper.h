/*
 * A helper is a fork of the server that runs public tools, and sends back one line of JSON.  It
 * has a session of its own and takes no signals.  It stops when the server's end of its socket
 * closes, so a cancelled call and a server that was killed are cleaned up in the same way.
 */
#pragma once
#include <sys/types.h>

#include "json/json.h"

/* As the server sees it.  pid is 0 while there is none. */
struct mcp_helper {
	pid_t pid;
	int socket;
	bool stopping;
	struct buf line;
};

/* Returns 1 in the server, and 0 in the helper, which must end with _exit(). */
int mcp_helper_fork(struct mcp_helper *helper, const char *name, struct error *err);
/* Reads once, and sets *value if that completes the line.  Returns false at the end. */
bool mcp_helper_read(struct mcp_helper *helper, jv *value);
void mcp_helper_stop(struct mcp_helper *helper);
/* Stops it, waits for it, and returns its wait status. */
int mcp_helper_reap(struct mcp_helper *helper);

/* The rest is for a helper itself. */
void mcp_helper_send(jv value);
/* Returns true as soon as it has been told to stop, or false after this long. */
bool mcp_helper_await_stop(int ms);
/*
 * Gives the record to one of our public tools, and replaces it with the tool's answer.  Fails with
 * the answer's error, if it has one.  The options, which may be NULL, must never hold a client's
 * text.  If `stoppable` is set, a stop interrupts the tool.
 */
int mcp_run_tool(
    const char *name, const struct strvec *options, bool stoppable, jv *record, struct error *err);
