/*
 * The server of sbx-mcp(1).  One process reads and answers the client, and never waits for anything
 * else.  It forks helpers that run the public tools:
 *
 *	client == server -- sbx-owner -- sbx-create, sbx-extend, sbx-delete
 *	                 \- sbx-call --- sbx-exec, sbx-eval, sbx-get, ...     (one for each call)
 *
 * A client's text reaches a tool only inside a record, under keys that tools.c chooses.
 */
#pragma once
#include "base/buf.h"

struct mcp_settings {
	struct strvec create_options; /* for sbx-create */
	struct strvec check_options;  /* the same without the name, for sbx-check */
	long long ttl_ms;
	const char *about_sandbox; /* tells a model what those options mean for it */
};

/* Serves stdin and stdout until the client has gone.  Returns the exit status, or -1. */
int mcp_serve(const struct mcp_settings *settings, struct error *err);
