/* Which model to ask, and how: from the flags, the environment and share/providers.json. */
#pragma once
#include "cli.h"
#include "json.h"

/* In the order in which they are tried when a server refuses one. */
enum llm_format { FORMAT_TOOL, FORMAT_SCHEMA, FORMAT_JSON, FORMAT_TEXT };
extern const char *const llm_format_names[FORMAT_TEXT + 1];

struct endpoint {
	char *url, *shown_url, *key; /* key is "" if there is none */
	const char *model;           /* NULL leaves the choice to the server */
	const char *key_header, *cap_field;
	bool resolved, needs_key, dry_run;
	jv temperature;
	long long max_tokens, timeout_ms, retries;
	/* These step down when the server refuses them, and stay so for later records. */
	enum llm_format format;
	enum { STREAM_WITH_USAGE, STREAM, NO_STREAM } streaming;
	bool no_system_role;
};

extern const struct cli_option endpoint_options[];
/* Call once, after the options are parsed. */
int endpoint_take_flags(struct endpoint *endpoint, struct error *err);
/* Adds the environment, at first need, so that a mistake there fails a record and keeps its
 * sandbox. */
int endpoint_resolve(struct endpoint *endpoint, struct error *err);
