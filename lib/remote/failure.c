#include <string.h>

#include "base/text.h"
#include "remote/remote.h"

/* Lizard puts its words in "error", unless they are a code. */
static char *
words_of(const struct buf *body, jv refusal)
{
	BUF_AUTO struct buf words = { 0 };

	JSON_EACH (each, json_at(refusal, "message"))
		buf_format(&words, "%s ", json_string(each.value, ""));
	JSON_EACH (each, json_at(refusal, "errors"))
		buf_format(&words, "%s ", json_string(each.value, ""));
	buf_add_string(
	    &words, json_string(refusal, json_has(refusal, "message") ? "message" : "error"));
	if (!words.len)
		buf_format(&words, "%.300s", buf_string(body));
	return text_trim(words.data, words.len);
}

static bool
is_quota(const char *text)
{
	return MENTIONS(text, "quota", "SANDBOX_LIMIT", "TRIAL_", "SIZE_NOT_ALLOWED") ||
	    (MENTIONS(text, "limit exceeded", "limit reached") && !MENTIONS(text, "rate"));
}

/* Only Lizard has statuses of its own for credit and quotas, so the words count too. */
void
failure_explain(long status, const struct buf *body, struct error *err)
{
	JSON_AUTO jv refusal = jv_null();

	json_parse(body->data, body->len, &refusal, NULL);

	AUTO_FREE char *words = words_of(body, refusal);
	AUTO_FREE char *all =
	    xformat("%s %s %s", words, json_string(refusal, "error"), json_string(refusal, "code"));
	bool refused = status == 400 || status == 403 || status == 429;
	const char *code = "provider_error", *advice = "", *variable = "";

	if (status == 402 || (refused && MENTIONS(all, "credit", "balance", "payment"))) {
		code = "no_credit";
	} else if (refused && is_quota(all)) {
		code = "quota_exceeded";
		advice = "; sbx-list shows what is running";
	} else if (status == 429) {
		code = "rate_limited";
	} else if (status == 401 || status == 403 ||
	    (refused && MENTIONS(all, "organization") && MENTIONS(all, "required"))) {
		code = "auth_failed";
		advice = "; check ", variable = provider->key_variables[0];
	} else if (status >= 300 && status < 400) {
		advice = "; redirects are not followed, so put the final address in ";
		variable = provider->base_variables[0];
	}
	error_set(err, code, "%s answered %ld: %.900s%s%s", provider->name, status, words, advice,
	    variable);
	err->retryable = error_is(err, "rate_limited") || status == 408 ||
	    (status >= 500 && status != 501 && !MENTIONS(words, "file not found"));
}
