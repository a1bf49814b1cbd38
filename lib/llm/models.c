#include "llm/models.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "llm/protocol/transport.h"

#define MOST_SUGGESTIONS 12
#define LONGEST_NAME 100

int
models_pick(struct endpoint *endpoint, struct error *err)
{
	JSON_AUTO jv names = transport_list_models(endpoint);

	/* A server without a list may well have only one model. */
	if (!json_has(names, ""))
		return 0;
	JSON_EACH (each, names) {
		const char *name = json_string(each.value, "");

		/* Skip Ollama's cloud models too, since they send the task to another machine. */
		if (MENTIONS(name, "embed", "rerank", "minilm", "bge-", ":cloud", "-cloud"))
			continue;
		endpoint->model = xformat("%s", name);
		if (json_length(names) > 1)
			say("using %s; choose another model with %s", name,
			    endpoint->model_setting);
		return 0;
	}
	error_set(err, "model_error",
	    "%s has no local chat model; load one (with Ollama: ollama pull NAME), or name one with %s",
	    endpoint->shown_url, endpoint->model_setting);
	error_blame_settings(err);
	return -1;
}

/* Returns the length of the longest prefix of wanted that occurs in name. */
static size_t
likeness(const char *name, const char *wanted)
{
	size_t len = 0, most = MIN(strlen(wanted), LONGEST_NAME);

	while (len < most && memmem(name, strlen(name), wanted, len + 1))
		len++;
	return len;
}

void
models_suggest(const struct endpoint *endpoint, struct error *err)
{
	/* Azure lists the models that could be deployed, which are not the names that it takes. */
	JSON_AUTO jv names = provider_is(&endpoint->provider, "deployments")
	    ? jv_null()
	    : transport_list_models(endpoint);
	JSON_AUTO jv scores = jv_array();
	BUF_AUTO struct buf list = { 0 };
	int shown = 0;

	JSON_EACH (each, names)
		json_push(&scores,
		    json_count((long long)likeness(
		        json_string(each.value, ""), endpoint->model ? endpoint->model : "")));
	for (int score = LONGEST_NAME; score >= 0; score--)
		JSON_EACH (each, scores)
			if (json_number(each.value, "") == score && shown < MOST_SUGGESTIONS)
				buf_format(&list, "%s%s", shown++ ? ", " : "",
				    json_string(json_item(names, each.index), ""));
	if (shown < json_length(names))
		buf_format(&list, " and %d more", json_length(names) - shown);
	text_hide(&list, endpoint->provider.key);
	if (json_has(names, ""))
		error_set(err, err->code, "%s; the server offers %s", err->message,
		    shown ? list.data : "no model yet");
}
