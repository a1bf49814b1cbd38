#include "llm/endpoint.h"

#include <stdlib.h>
#include <string.h>

#include "http.h"
#include "os.h"
#include "paths.h"
#include "text.h"

const char *const llm_format_names[] = { "tool", "schema", "json", "text" };

static const char *model, *base_url, *api_key, *format, *temperature;
static long long retries = 4, max_tokens, timeout_ms = 15LL * 60 * 1000;
static bool dry_run, no_stream, small;
static jv providers;

const struct cli_option endpoint_options[] = {
	{ "model", 'm', "NAME", "the model (OPENAI_MODEL)", .string = &model },
	{ "small", 0, NULL, "the provider's small model (SBX_SMALL_MODEL)", .flag = &small },
	{ "base-url", 0, "URL", "the endpoint (OPENAI_BASE_URL)", .string = &base_url },
	{ "api-key", 0, "KEY", "its key; OPENAI_API_KEY keeps it out of ps", .string = &api_key },
	{ "format", 0, "FORMAT", "ask for schema, tool, json or text (SBX_FORMAT)",
	    .string = &format },
	{ "temperature", 0, "T", "sent only if given", .string = &temperature },
	{ "max-tokens", 0, "N", "cap the reply; sent only if given", .count = &max_tokens },
	{ "retries", 0, "N", "repeat a request that may yet succeed (4)", .number = &retries },
	{ "model-timeout", 0, "DURATION", "give up on a request (15m)",
	    .duration_ms = &timeout_ms },
	{ "no-stream", 0, NULL, "ask for the reply in one piece", .flag = &no_stream },
	{ "dry-run", 0, NULL, "print the request's body and send nothing", .flag = &dry_run },
	{ 0 },
};

/* A value pasted, or read from a file with CRLF, comes with blanks around it. */
static char *
setting(const char *flag, const char *variable)
{
	const char *value = flag ? flag : env_value(variable);

	return value && !text_is_blank(value) ? text_trim(value, strlen(value)) : NULL;
}

static char *
own_key(jv provider)
{
	char *key = NULL;

	JSON_EACH (variable, json_at(provider, "keys"))
		key = key ? key : setting(NULL, json_string(variable.value, ""));
	return key;
}

/* By the whole origin and path, so that no other host can pass for a provider. */
static bool
serves(jv provider, const char *url)
{
	const char *base = json_string(provider, "base_url");

	return *base && text_starts(url, base) && strchr("/", url[strlen(base)]);
}

/* The provider at this URL, or with no URL the first whose key is set. */
static jv
find_provider(const char *url)
{
	JSON_EACH_KEY (each, providers) {
		AUTO_FREE char *key = own_key(each.value);

		if (url ? serves(each.value, url) : key && !api_key)
			return each.value;
	}
	return url ? jv_null() : json_key(providers, "openai");
}

/* NULL leaves the choice to the server. */
static const char *
choose_model(jv provider)
{
	const char *name = small ? setting(model, "SBX_SMALL_MODEL") : NULL;

	if (!name && small && json_has(provider, "small_model"))
		name = json_string(provider, "small_model");
	if (!name)
		name = setting(model, "OPENAI_MODEL");
	return name || !json_has(provider, "model") ? name : json_string(provider, "model");
}

static int
resolve_key(struct endpoint *endpoint, jv provider, struct error *err)
{
	endpoint->key = api_key ? NULL : own_key(provider);
	if (!endpoint->key)
		endpoint->key = setting(api_key, "OPENAI_API_KEY");
	if (!endpoint->key)
		endpoint->key = xformat("%s", "");
	if (http_check_key(endpoint->key, err) < 0)
		return -1;
	endpoint->needs_key = json_has(provider, "keys");
	/* Azure's older addresses take the key in a header of their own. */
	endpoint->key_header = strstr(endpoint->shown_url, "/openai/deployments/")
	    ? "api-key: "
	    : "Authorization: Bearer ";
	return 0;
}

static int
resolve_format(struct endpoint *endpoint, jv provider, struct error *err)
{
	AUTO_FREE char *given = setting(format, "SBX_FORMAT");
	const char *name = given           ? given
	    : json_has(provider, "format") ? json_string(provider, "format")
	                                   : "schema";

	for (endpoint->format = 0; endpoint->format <= FORMAT_TEXT; endpoint->format++)
		if (strcmp(name, llm_format_names[endpoint->format]) == 0)
			return 0;
	return fail(err, "usage", "--format needs schema, tool, json or text, not '%.100s'", name);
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
	endpoint->streaming = no_stream ? NO_STREAM : STREAM_WITH_USAGE;
	endpoint->dry_run = dry_run;
	return format ? resolve_format(endpoint, jv_null(), err) : 0;
}

/* A provider's "origin" names the variable that moves it to another host. */
static void
move_providers(void)
{
	JSON_AUTO jv shipped = jv_copy(providers);

	JSON_EACH_KEY (each, shipped) {
		AUTO_FREE char *origin = setting(NULL, json_string(each.value, "origin"));
		const char *host = strstr(json_string(each.value, "base_url"), "//"),
		           *path = host ? strchr(host + 2, '/') : NULL;

		if (!origin || !path)
			continue;

		AUTO_FREE char *url =
		    xformat("%s%s", origin, path + (origin[strlen(origin) - 1] == '/'));
		jv moved = jv_copy(each.value);

		json_set(&moved, "base_url", json_text(url));
		json_set(&providers, each.key, moved);
	}
}

static int
resolve(struct endpoint *endpoint, struct error *err)
{
	AUTO_FREE char *url = setting(base_url, "OPENAI_BASE_URL");

	/* How a script hands on its own --api-key, without putting it in an argument. */
	api_key = api_key ? api_key : env_value("SBX_API_KEY");
	if (share_table("providers.json", &providers, err) < 0)
		return -1;
	move_providers();

	jv provider = find_provider(url);

	if (http_join(url ? url : json_string(provider, "base_url"), "/chat/completions",
	        &endpoint->url, &endpoint->shown_url, err) < 0)
		return fail(
		    err, "usage", "--base-url or OPENAI_BASE_URL is malformed: %s", err->message);
	endpoint->model = choose_model(provider);
	endpoint->cap_field =
	    json_has(provider, "cap") ? json_string(provider, "cap") : "max_tokens";
	return resolve_key(endpoint, provider, err) < 0 ? -1
	                                                : resolve_format(endpoint, provider, err);
}

int
endpoint_resolve(struct endpoint *endpoint, struct error *err)
{
	static struct error failure;

	if (!endpoint->resolved && !*failure.code)
		endpoint->resolved = resolve(endpoint, &failure) == 0;
	*err = failure;
	return endpoint->resolved ? 0 : -1;
}
