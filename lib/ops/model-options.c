#include "ops/model-options.h"

struct endpoint_flags model_flags = {
	.retries = 4, .timeout_ms = 15LL * 60 * 1000, .idle_ms = 2LL * 60 * 1000
};

const struct cli_option model_options[] = {
	{ "provider", 0, "NAME", "whose model to ask, as in sbx-models(7) (SBX_PROVIDER)",
	    .string = &model_flags.provider.name },
	{ "model", 'm', "NAME", "the model (OPENAI_MODEL, or the provider's like it)",
	    .string = &model_flags.model },
	{ "small", 0, NULL, "the provider's small model (SBX_SMALL_MODEL)",
	    .flag = &model_flags.small },
	{ "base-url", 0, "URL", "the endpoint (OPENAI_BASE_URL)",
	    .string = &model_flags.provider.base_url },
	{ "api-key", 0, "KEY", "its key; the provider's variable keeps it out of ps",
	    .string = &model_flags.provider.api_key },
	{ "format", 0, "FORMAT", "ask for schema, tool, json or text (SBX_FORMAT)",
	    .string = &model_flags.format },
	{ "effort", 0, "LEVEL", "how hard to reason: " EFFORT_LEVELS,
	    .string = &model_flags.effort },
	{ "temperature", 0, "T", "sent only if given", .string = &model_flags.temperature },
	{ "max-tokens", 0, "N", "cap the reply", .count = &model_flags.max_tokens },
	{ "retries", 0, "N", "repeat a request that may yet succeed (4)",
	    .number = &model_flags.retries },
	{ "model-timeout", 0, "DURATION", "give up on a request (15m)",
	    .duration_ms = &model_flags.timeout_ms },
	{ "model-idle", 0, "DURATION", "retry a stream that falls silent for this long (2m)",
	    .duration_ms = &model_flags.idle_ms },
	{ "no-stream", 0, NULL, "ask for the reply in one piece", .flag = &model_flags.no_stream },
	{ "dry-run", 0, NULL, "print the request's body and send nothing",
	    .flag = &model_flags.dry_run },
	{ 0 },
};
