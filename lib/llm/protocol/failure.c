#include "llm/protocol/failure.h"

#include <string.h>

#include "base/text.h"
#include "llm/models.h"
#include "llm/protocol/protocol.h"

#define SMALLEST_CAP 4096

struct refusal {
	long status;       /* for an error after HTTP 200, the status that it stands for */
	const char *kind;  /* the error's type and code */
	const char *words; /* its message */
};

enum cause {
	NO_CREDIT,
	FLAGGED_TEXT,
	UNKNOWN_MODEL,
	BAD_KEY,
	TOO_LONG,
	RATE_LIMIT,
	REDIRECT,
	OTHER
};

/* In a 429, only the code shows a lack of credit, because Gemini words its rate limit the same. */
static bool
is_out_of_credit(const struct refusal *refusal)
{
	return refusal->status == 402 ||
	    MENTIONS(refusal->kind, "insufficient_quota", "billing_error", "billing_not_active") ||
	    ((refusal->status == 400 || refusal->status == 403) &&
	        MENTIONS(refusal->words, "credit balance", "insufficient balance",
	            "insufficient credit", "any credits", "available credits",
	            "specified API usage limits"));
}

static bool
is_unknown_model(const struct refusal *refusal)
{
	if (MENTIONS(refusal->kind, "model_not_found", "model_decommissioned", "invalid_model",
	        "DeploymentNotFound"))
		return refusal->status != 401 && refusal->status != 429 && refusal->status < 500;
	if (refusal->status == 404 && MENTIONS(refusal->words, "model") &&
	    MENTIONS(refusal->words, "not found", "not exist", "model: ", "no longer available"))
		return true;
	return (refusal->status == 400 || refusal->status == 404) &&
	    MENTIONS(refusal->words, "invalid model", "not a valid model", "model not exist",
	        "model not found", "unknown model", "supported API model names",
	        "no endpoints found for");
}

/* Gemini and xAI refuse a key with 400. */
static bool
is_bad_key(const struct refusal *refusal)
{
	return refusal->status == 401 || refusal->status == 403 ||
	    MENTIONS(refusal->kind, "invalid_api_key") ||
	    (refusal->status == 400 &&
	        MENTIONS(refusal->words, "API key not valid", "API key expired", "valid API key",
	            "incorrect API key", "missing authorization header"));
}

/* A 429 counts too if the request exceeds a whole minute's allowance, since no wait can help. */
static bool
is_overflow(const struct refusal *refusal)
{
	return refusal->status == 413 ||
	    MENTIONS(refusal->kind, "context_length_exceeded", "exceed_context_size") ||
	    MENTIONS(refusal->words, "exceeds the context window", "maximum context length",
	        "prompt is too long", "exceeds the maximum number of tokens",
	        "prompt is longer than", "exceeds the available context size", "request too large",
	        "maximum prompt length", "input is too long", "exceed context limit",
	        "exceeds the context length", "reduce the length of the messages",
	        "longer than the maximum model length");
}

static enum cause
cause_of(const struct refusal *refusal)
{
	if (is_out_of_credit(refusal))
		return NO_CREDIT;
	if (refusal->status == 403 &&
	    MENTIONS(refusal->words, "moderation", "flagged", "content policy"))
		return FLAGGED_TEXT;
	if (is_unknown_model(refusal))
		return UNKNOWN_MODEL;
	if (is_bad_key(refusal))
		return BAD_KEY;
	if (is_overflow(refusal))
		return TOO_LONG;
	if (refusal->status == 429)
		return RATE_LIMIT;
	return refusal->status / 100 == 3 ? REDIRECT : OTHER;
}

static bool
refuses_format(enum llm_format format, const char *words)
{
	if (format == FORMAT_TOOL)
		return MENTIONS(words, "tool", "function");
	return format != FORMAT_TEXT &&
	    (MENTIONS(words, "response_format", "response format", "schema", "json_object",
	         "json mode", "structured output", "grammar", "output format") ||
	        (MENTIONS(words, "output_config") && !MENTIONS(words, "effort")));
}

static bool
adapt(struct endpoint *endpoint, long status, const char *words)
{
	enum llm_format format = endpoint->format;
	bool refuses_stream = endpoint->streaming != NO_STREAM && status < 500 &&
	    MENTIONS(words, " stream", "'stream", "\"stream", "`stream", ".stream");

	/* llama.cpp reports some mistakes in a request as 500. */
	if (status != 400 && status != 404 && status != 422 && status != 500 && status != 501)
		return false;
	/* If the format is refused only with streaming, keep the format and stop streaming. */
	if (refuses_format(format, words) &&
	    !(refuses_stream && MENTIONS(words, "support streaming"))) {
		endpoint->format++;
		say("the server refused --format %s; trying %s", llm_format_names[format],
		    llm_format_names[endpoint->format]);
	} else if (endpoint->flags->max_tokens && strcmp(endpoint->cap_field, "max_tokens") == 0 &&
	    MENTIONS(words, "max_completion_tokens")) {
		endpoint->cap_field = "max_completion_tokens";
	} else if (endpoint->default_cap > SMALLEST_CAP && MENTIONS(words, "max_tokens")) {
		endpoint->default_cap /= 2;
	} else if (!endpoint->no_system_role &&
	    MENTIONS(words, "support 'system'", "system role")) {
		endpoint->no_system_role = true;
	} else if (endpoint->streaming == STREAM_WITH_USAGE && MENTIONS(words, "stream_options")) {
		endpoint->streaming = STREAM;
	} else if (refuses_stream) {
		endpoint->streaming = NO_STREAM;
	} else {
		return false;
	}
	return true;
}

/* Returns the user's option that the server refuses, or NULL.  We never drop such an option. */
static const char *
refused_option(const struct endpoint *endpoint, const struct refusal *refusal)
{
	if (refusal->status != 400 && refusal->status != 422)
		return NULL;
	if (json_has(endpoint->temperature, "") && MENTIONS(refusal->words, "temperature"))
		return "--temperature";
	if (endpoint->effort && MENTIONS(refusal->words, "effort", "support thinking"))
		return "--effort";
	return NULL;
}

#define ADVISE(err, code, format, ...)                                                             \
	error_set(err, code, "%s; " format, (err)->message, ##__VA_ARGS__)

static void
advise_on_key(const struct provider *provider, struct error *err)
{
	if (*provider->key)
		ADVISE(err, "auth_failed", "check %s", provider->key_setting);
	else if (provider->unsent)
		ADVISE(err, "missing_key", "set %s (%s)", provider->key_setting, provider->unsent);
	else
		ADVISE(err, "missing_key", "set %s", provider->key_setting);
}

static void
advise_on_model(const struct endpoint *endpoint, struct error *err)
{
	ADVISE(err, "model_error", "name a model with %s", endpoint->model_setting);
	models_suggest(endpoint, err);
}

static void
advise_on_other(const struct endpoint *endpoint, const struct refusal *refusal, struct error *err)
{
	const char *option = refused_option(endpoint, refusal);
	long status = refusal->status;

	if (option) {
		ADVISE(err, "model_error", "change %s, or leave it out", option);
		error_blame_settings(err);
	} else if (!endpoint->model && status >= 400 && MENTIONS(refusal->words, "model")) {
		advise_on_model(endpoint, err);
	} else if (status == 404) {
		ADVISE(err, "model_error", "check %s, and %s, which often ends in /v1",
		    endpoint->model_setting, endpoint->provider.address_setting);
		if (MENTIONS(refusal->words, "not found", "invalid URL"))
			error_blame_settings(err);
	} else {
		err->retryable = status == 408 || status == 409 || status >= 500 ||
		    (status == 200 && !MENTIONS(refusal->kind, "invalid_request"));
	}
}

bool
failure_is_bad_output(jv error)
{
	return MENTIONS(json_string(error, "code"), "json_validate_failed") ||
	    MENTIONS(json_string(error, "type"), "schema_enforcement_failed");
}

bool
failure_handle(struct endpoint *endpoint, long status, jv error, struct error *err)
{
	AUTO_FREE char *words = xformat("%s", err->message);
	AUTO_FREE char *kind =
	    xformat("%s %s", json_string(error, "type"), json_string(error, "code"));
	long (*status_of)(jv error) = endpoint->protocol->status_of;
	const struct refusal refusal = { status == 200 && status_of ? status_of(error) : status,
		kind, words };

	error_set(err, "model_error", "%s answered %ld: %s", endpoint->shown_url, status, words);
	if (failure_is_bad_output(error))
		return false;
	switch (cause_of(&refusal)) {
	case NO_CREDIT:
		ADVISE(err, "no_credit", "add credit, or use another provider");
		break;
	case FLAGGED_TEXT:
		ADVISE(err, "model_error", "this text was refused, not the key");
		break;
	case UNKNOWN_MODEL:
		advise_on_model(endpoint, err);
		error_blame_settings(err);
		break;
	case BAD_KEY:
		advise_on_key(&endpoint->provider, err);
		break;
	case TOO_LONG:
		ADVISE(err, "context_overflow",
		    "shorten the task, or use a model with a larger window");
		break;
	case RATE_LIMIT:
		error_set(err, "rate_limited", "%s", err->message);
		err->retryable = true;
		break;
	case REDIRECT:
		ADVISE(err, "model_error",
		    "redirects are not followed, so put the final address in %s",
		    endpoint->provider.address_setting);
		error_blame_settings(err);
		break;
	case OTHER:
		if (adapt(endpoint, status, words))
			return true;
		advise_on_other(endpoint, &refusal, err);
	}
	return false;
}
