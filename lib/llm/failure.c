#include "llm/failure.h"

#include <string.h>

#include "text.h"

static bool
is_overflow(const char *kind, const char *words)
{
	return MENTIONS(kind, "context_length_exceeded", "exceed_context_size") ||
	    MENTIONS(words, "exceeds the context window", "maximum context length",
	        "prompt is too long", "exceeds the maximum number of tokens",
	        "prompt is longer than", "exceeds the available context size");
}

void
failure_classify(const struct endpoint *endpoint, long status, jv error, struct error *err)
{
	AUTO_FREE char *kind =
	    xformat("%s %s", json_string(error, "type"), json_string(error, "code"));
	double inner = json_number(error, json_has(error, "status_code") ? "status_code" : "code");
	const char *code = "model_error", *advice = "";
	bool retryable = false;

	/* An error that arrives after HTTP 200 carries its status inside. */
	long meant = status == 200 && inner >= 400 && inner < 600 ? (long)inner : status;

	/* Only the code tells an empty account: Gemini words its rate limit just like one. */
	if (meant == 402 || MENTIONS(kind, "insufficient_quota")) {
		code = "no_credit";
		advice = "; add credit, or use another endpoint";
	} else if (meant == 403 &&
	    MENTIONS(err->message, "moderation", "flagged", "content policy")) {
		advice = "; this text was refused, not the key";
	} else if (meant == 401 || meant == 403) {
		code = *endpoint->key ? "auth_failed" : "missing_key";
		advice = *endpoint->key ? "; check OPENAI_API_KEY" : "; set OPENAI_API_KEY";
	} else if (meant == 413 || is_overflow(kind, err->message)) {
		code = "context_overflow";
		advice = "; shorten the task, or use a model with a larger window";
	} else if (meant == 429) {
		code = "rate_limited";
		retryable = true;
	} else if (meant >= 300 && meant < 400) {
		advice =
		    "; redirects are not followed, so put the final address in OPENAI_BASE_URL";
	} else if (!endpoint->model && meant >= 400 && MENTIONS(err->message, "model")) {
		advice = "; name a model with OPENAI_MODEL or -m";
	} else if (meant == 404) {
		advice = "; check OPENAI_MODEL, and OPENAI_BASE_URL, which often ends in /v1";
	} else {
		retryable = meant == 408 || meant == 409 || meant >= 500 ||
		    (meant == 200 && !MENTIONS(kind, "invalid_request"));
	}
	error_set(
	    err, code, "%s answered %ld: %s%s", endpoint->shown_url, status, err->message, advice);
	err->retryable = retryable;
}

bool
failure_adapt(struct endpoint *endpoint, long status, const char *words)
{
	enum llm_format format = endpoint->format;

	/* llama.cpp reports some mistakes in a request as 500. */
	if (status != 400 && status != 404 && status != 422 && status != 500 && status != 501)
		return false;
	if (format == FORMAT_TOOL ? MENTIONS(words, "tool", "function")
	                          : format != FORMAT_TEXT &&
	            MENTIONS(words, "response_format", "response format", "schema", "json_object",
	                "json mode", "structured output", "grammar")) {
		endpoint->format++;
		say("the server refused --format %s; trying %s", llm_format_names[format],
		    llm_format_names[endpoint->format]);
	} else if (endpoint->max_tokens && strcmp(endpoint->cap_field, "max_tokens") == 0 &&
	    MENTIONS(words, "max_completion_tokens")) {
		endpoint->cap_field = "max_completion_tokens";
	} else if (!endpoint->no_system_role &&
	    MENTIONS(words, "support 'system'", "system role")) {
		endpoint->no_system_role = true;
	} else if (endpoint->streaming == STREAM_WITH_USAGE && MENTIONS(words, "stream_options")) {
		endpoint->streaming = STREAM;
	} else if (endpoint->streaming != NO_STREAM && status < 500 &&
	    MENTIONS(words, " stream", "'stream", "\"stream", "`stream", ".stream")) {
		endpoint->streaming = NO_STREAM;
	} else {
		return false;
	}
	return true;
}
