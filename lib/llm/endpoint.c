#include "llm/endpoint.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "http/http.h"
#include "llm/protocol/protocol.h"
#include "tool/batch/halt.h"

#define EFFORTS "none, minimal, low, medium, high, xhigh or max"

const char *const llm_format_names[] = { "tool", "schema", "json", "text" };

static struct provider_flags provider_flags;
static const char *model, *format, *temperature, *effort;
static long long retries = 4, max_tokens, timeout_ms = 15LL * 60 * 1000, idle_ms = 2LL * 60 * 1000;
static bool dry_run, no_stream, small;

const struct cli_option endpoint_options[] = {
	{ "provider", 0, "NAME", "whose model to ask, as in sbx-models(7) (SBX_PROVIDER)",
	    .string = &provider_flags.name },
	{ "model", 'm', "NAME", "the model (OPENAI_MODEL, or the provider's like it)",
	    .string = &model },
	{ "small", 0, NULL, "the provider's small model (SBX_SMALL_MODEL)", .flag = &small },
	{ "base-url", 0, "URL", "the endpoint (OPENAI_BASE_URL)",
	    .string = &provider_flags.base_url },
	{ "api-key", 0, "KEY", "its key; the provider's variable keeps it out of ps",
	    .string = &provider_flags.api_key },
	{ "format", 0, "FORMAT", "ask for schema, tool, json or text (SBX_FORMAT)",
	    .string = &format },
	{ "effort", 0, "LEVEL", "how hard to reason: " EFFORTS, .string = &effort },
	{ "temperature", 0, "T", "sent only if given", .string = &temperature },
	{ "max-tokens", 0, "N", "cap the reply", .count = &max_tokens },
	{ "retries", 0, "N", "repeat a request that may yet succeed (4)", .number = &retries },
	{ "model-timeout", 0, "DURATION", "give up on a request (15m)",
	    .duration_ms = &timeout_ms },
	{ "model-idle", 0, "DURATION", "retry a stream that falls silent for this long (2m)",
	    .duration_ms = &idle_ms },
	{ "no-stream", 0, NULL, "ask for the reply in one piece", .flag = &no_stream },
	{ "dry-run", 0, NULL, "print the request's body and send nothing", .flag = &dry_run },
	{ 0 },
};

/* NULL leaves the choice to the server. */
static const char *
choose_model(const struct provider *provider)
{
	const char *name = small ? provider_setting(model, "SBX_SMALL_MODEL") : NULL;

	if (!name && small && json_has(provider->row, "small_model"))
		name = json_string(provider->row, "small_model");
	if (!name)
		name = provider_setting(model, provider->model_variable);
	return name || !json_has(provider->row, "model") ? name
	                                                 : json_string(provider->row, "model");
}

static int
resolve_format(struct endpoint *endpoint, jv row, struct error *err)
{
	AUTO_FREE char *given = provider_setting(format, "SBX_FORMAT");
	const char *name = given      ? given
	    : json_has(row, "format") ? json_string(row, "format")
	                              : "schema";

	for (endpoint->format = 0; endpoint->format <= FORMAT_TEXT; endpoint->format++)
		if (strcmp(name, llm_format_names[endpoint->format]) == 0)
			return 0;
	return fail(err, "usage", "--format needs schema, tool, json or text, not '%.100s'", name);
}

static int
take_effort(struct endpoint *endpoint, struct error *err)
{
	static const char *const levels[] = { "none", "minimal", "low", "medium", "high", "xhigh",
		"max" };

	for (size_t i = 0; effort && i < COUNT(levels); i++)
		if (strcasecmp(effort, levels[i]) == 0)
			endpoint->effort = levels[i];
	if (effort && !endpoint->effort)
		return fail(err, "usage", "--effort needs " EFFORTS ", not '%.100s'", effort);
	return 0;
}

int
endpoint_take_flags(struct endpoint *endpoint, struct error *err)
{
	char *end = NULL;
	double value = temperature ? strtod(temperature, &end) : 0;

	if (end && (end == temperature || *end || !(value >= 0 && value <= 100)))
		return fail(err, "usage", "--temperature needs a number such as 0.2, not '%.100s'",
		    temperature);
	endpoint->temperature = temperature ? jv_number(value) : jv_null();
	endpoint->retries = retries;
	endpoint->max_tokens = max_tokens;
	endpoint->timeout_ms = timeout_ms;
	endpoint->idle_ms = idle_ms;
	endpoint->streaming = no_stream ? NO_STREAM : STREAM_WITH_USAGE;
	endpoint->dry_run = dry_run;
	if (take_effort(endpoint, err) < 0)
		return -1;
	return format ? resolve_format(endpoint, jv_null(), err) : 0;
}

static int
resolve_protocol(struct endpoint *endpoint, struct error *err)
{
	static const struct protocol *const protocols[] = { &openai_protocol, &anthropic_protocol };
	jv row = endpoint->provider.row;
	const char *name = json_has(row, "protocol") ? json_string(row, "protocol") : "openai";

	for (size_t i = 0; i < COUNT(protocols); i++)
		if (strcmp(name, protocols[i]->name) == 0)
			endpoint->protocol = protocols[i];
	if (!endpoint->protocol)
		return fail(err, "invalid_config",
		    "in providers.json, the protocol of '%s' must be openai or anthropic",
		    endpoint->provider.name);
	endpoint->cap_field = json_has(row, "cap") ? json_string(row, "cap") : "max_tokens";
	if (endpoint->streaming != NO_STREAM &&
	    json_equal(json_at(row, "stream_options"), jv_false()))
		endpoint->streaming = STREAM;
	return endpoint->protocol->prepare ? endpoint->protocol->prepare(endpoint, err) : 0;
}

static int
resolve_model(struct endpoint *endpoint, struct error *err)
{
	const struct provider *provider = &endpoint->provider;
	const char *variable = small ? "SBX_SMALL_MODEL" : provider->model_variable;

	endpoint->model = choose_model(provider);
	endpoint->model_setting = xformat("--model%s%s", *variable ? " or " : "", variable);
	if (!endpoint->model && provider_is(provider, "deployments") &&
	    !strstr(endpoint->shown_url, "/deployments/"))
		return fail(err, "usage", "%s needs the name of your deployment; give it with %s",
		    provider->name, endpoint->model_setting);
	return 0;
}

static int
resolve(struct endpoint *endpoint, struct error *err)
{
	struct provider *provider = &endpoint->provider;

	if (provider_choose(&provider_flags, provider, err) < 0 ||
	    http_check_key(provider->key, err) < 0 || resolve_protocol(endpoint, err) < 0)
		return -1;
	if (http_join(provider->base_url, endpoint->protocol->path, &endpoint->url,
	        &endpoint->shown_url, err) < 0)
		return fail(
		    err, "usage", "%s is malformed: %s", provider->address_setting, err->message);
	return resolve_model(endpoint, err) < 0 ? -1 : resolve_format(endpoint, provider->row, err);
}

int
endpoint_resolve(struct endpoint *endpoint, struct error *err)
{
	static struct error failure;

	if (!endpoint->resolved && !*failure.code) {
		endpoint->resolved = resolve(endpoint, &failure) == 0;
		if (!endpoint->resolved)
			halt_blame_settings(&failure);
	}
	*err = failure;
	return endpoint->resolved ? 0 : -1;
}
