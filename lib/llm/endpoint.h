/* Which model to ask, and how: from the flags, the environment and the provider's row. */
#pragma once
#include "llm/provider.h"

/* When a server refuses a format, the next in this order is tried. */
enum llm_format { FORMAT_TOOL, FORMAT_SCHEMA, FORMAT_JSON, FORMAT_TEXT };
extern const char *const llm_format_names[FORMAT_TEXT + 1];

#define EFFORT_LEVELS "none, minimal, low, medium, high, xhigh or max"

/* What the user asked for.  A string is NULL if it was not given. */
struct endpoint_flags {
	struct provider_flags provider;
	const char *model, *format, *temperature, *effort;
	long long retries, max_tokens, timeout_ms, idle_ms;
	bool dry_run, no_stream, small;
};

struct endpoint {
	const struct endpoint_flags *flags;
	struct provider provider;
	const struct protocol *protocol;
	char *url, *shown_url;
	char *model_setting; /* for advice: "--model", and the variable if there is one */
	const char *model;   /* NULL leaves the choice to the server */
	const char *effort;  /* NULL leaves it to the model */
	bool resolved;
	struct error fatal; /* an error that every later question would meet too */
	jv temperature;
	/* These change when the server refuses them, and the change lasts for later records. */
	enum llm_format format;
	enum { STREAM_WITH_USAGE, STREAM, NO_STREAM } streaming;
	const char *cap_field;
	long long default_cap; /* for a protocol that requires a cap; else 0 */
	bool no_system_role;
	double window; /* the server's window in tokens, once it has cut a prompt; else 0 */
};

/* Fails if a flag's value is malformed.  The flags must outlive the endpoint. */
int endpoint_start(
    struct endpoint *endpoint, const struct endpoint_flags *flags, struct error *err);
/*
 * Reads the environment, on first use.  A mistake there then becomes a record's error, and the
 * record keeps its sandbox for sbx-delete.
 */
int endpoint_resolve(struct endpoint *endpoint, struct error *err);
