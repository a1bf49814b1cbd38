#include "llm/endpoint.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "http/http.h"
#include "llm/protocol/protocol.h"

const char *const llm_format_names[] = { "tool", "schema", "json", "text" };

/* Returns NULL to let the server choose. */
static const char *
choose_model(const struct endpoint_flags *flags, const struct provider *provider)
{
	const char *name = flags->small ? provider_setting(flags->model, "SBX_SMALL_MODEL") : NULL;

	if (!name && flags->small && json_has(provider->row, "small_model"))
		name = json_string(provider->row, "small_model");
	if (!name)
		name = provider_setting(flags->model, provider->model_variable);
	return name || !json_has(provider->row, "model") ? name
	                                                 : json_string(provider->row, "model");
}

static int
resolve_format(struct endpoint *endpoint, jv row, struct error *err)
{
	AUTO_FREE char *given = provider_setting(endpoint->flags->format, "SBX_FORMAT");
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
	const char *effort = endpoint->flags->effort;

	for (size_t i = 0; effort && i < COUNT(levels); i++)
		if (strcasecmp(effort, levels[i]) == 0)
			endpoint->effort = levels[i];
	if (effort && !endpoint->effort)
		return fail(err, "usage", "--effort needs " EFFORT_LEVELS ", not '%.100s'", effort);
	return 0;
}

int
endpoint_start(struct endpoint *endpoint, const struct endpoint_flags *flags, struct error *err)
{
	const char *temperature = flags->temperature;
	char *end = NULL;
	double value = temperature ? strtod(temperature, &end) : 0;

	if (end && (end == temperature || *end || !(value >= 0 && value <= 100)))
		return fail(err, "usage", "--temperature needs a number such as 0.2, not '%.100s'",
		    temperature);
	endpoint->temperature = temperature ? jv_number(value) : jv_null();
	endpoint->flags = flags;
	endpoint->streaming = flags->no_stream ? NO_STREAM : STREAM_WITH_USAGE;
	if (take_effort(endpoint, err) < 0)
		return -1;
	return flags->format ? resolve_format(endpoint, jv_null(), err) : 0;
}

static int
resolve_protocol(struct endpoint *endpoint, struct error *err)
{
	jv row = endpoint->provider.row;

	if (!(endpoint->protocol = protocol_of(&endpoint->provider, err)))
		return -1;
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
	const char *variable =
	    endpoint->flags->small ? "SBX_SMALL_MODEL" : provider->model_variable;

	endpoint->model = choose_model(endpoint->flags, provider);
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

	if (provider_choose(&endpoint->flags->provider, provider, err) < 0 ||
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
	if (!endpoint->resolved && !*endpoint->fatal.code) {
		endpoint->resolved = resolve(endpoint, err) == 0;
		if (!endpoint->resolved) {
			error_blame_settings(err);
			endpoint->fatal = *err;
		}
	}
	if (!endpoint->resolved)
		*err = endpoint->fatal;
	return endpoint->resolved ? 0 : -1;
}
