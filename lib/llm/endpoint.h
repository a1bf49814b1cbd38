/* Which model to ask, and how: from the flags, the environment and the provider's row. */
#pragma once
#include "llm/provider.h"
#include "tool/cli.h"

/* In the order in which they are tried when a server refuses one. */
enum llm_format { FORMAT_TOOL, FORMAT_SCHEMA, FORMAT_JSON, FORMAT_TEXT };
extern const char *const llm_format_names[FORMAT_TEXT + 1];

struct endpoint {
	struct provider provider;
	const struct protocol *protocol;
	char *url, *shown_url;
	char *model_setting; /* for advice: "--model", and the variable if there is one */
	const char *model;   /* NULL leaves the choice to the server */
	const char *effort;  /* NULL leaves it to the model */
	bool resolved, dry_run;
	jv temperature;
	long long max_tokens, timeout_ms, idle_ms, retries;
	/* These give way when the server refuses them, and stay so for later records. */
	enum llm_format format;
	enum { STREAM_WITH_USAGE, STREAM, NO_STREAM } streaming;
	const char *cap_field;
	long long default_cap; /* for a protocol that requires a cap; else 0 */
	bool no_system_role;
	double window; /* the tokens to which the server has cut a prompt unasked; else 0 */
};

extern const struct cli_option endpoint_options[];
/* Call once, after the options are parsed. */
int endpoint_take_flags(struct endpoint *endpoint, struct error *err);
/* Adds the environment, at first need, so that a mistake there fails a record and keeps its
 * sandbox. */
int endpoint_resolve(struct endpoint *endpoint, struct error *err);
