/* Turns an HTTP error into one of ours.  The provider parses the body. */
#include <string.h>

#include "base/text.h"
#include "remote/remote.h"

bool
refusal_may_concern_account(long status)
{
	return status == 400 || status == 403 || status == 429;
}

/* Few services have a status of their own for credit or quotas, so the message counts too. */
const char *
refusal_code(long status, const char *message)
{
	const char *text = refusal_may_concern_account(status) ? message : "";

	if (status == 402 || MENTIONS(text, "credit", "balance", "payment"))
		return "no_credit";
	if (MENTIONS(text, "quota") ||
	    (MENTIONS(text, "limit exceeded", "limit reached") && !MENTIONS(text, "rate")))
		return "quota_exceeded";
	if (status == 429)
		return "rate_limited";
	return status == 401 || status == 403 ? "auth_failed" : "provider_error";
}

static char *
advice_for(const struct service *service, long status, const char *code)
{
	if (strcmp(code, "quota_exceeded") == 0)
		return xformat("; sbx-list shows what is running");
	if (strcmp(code, "auth_failed") == 0)
		return xformat("; check %s", service->key_variables[0]);
	if (status >= 300 && status < 400)
		return xformat("; redirects are not followed, so put the final address in %s",
		    service->url_variables[0]);
	return NULL;
}

long long
refusal_explain(const struct cloud *cloud, long status, const struct buf *body, struct error *err)
{
	JSON_AUTO jv parsed = jv_null();

	json_parse(body->data, body->len, &parsed, NULL);

	struct refusal refusal = { status, buf_string(body), parsed };

	cloud->provider->parse_refusal(&refusal);
	if (!refusal.message.len)
		buf_format(&refusal.message, "%.300s", refusal.text);

	AUTO_FREE char *message = text_trim(refusal.message.data, refusal.message.len);
	const char *code = refusal.code ? refusal.code : refusal_code(status, message);
	AUTO_FREE char *advice = advice_for(cloud->provider->service, status, code);

	buf_release(&refusal.message);
	error_set(err, code, "%s answered %ld: %.900s%s", cloud->name, status, message,
	    advice ? advice : "");
	err->retryable = error_is(err, "rate_limited") || status == 408 ||
	    (status >= 500 && status != 501 && !refusal.permanent);
	return refusal.wait_s > 0 && refusal.wait_s < 1e9 ? (long long)(refusal.wait_s * 1000) : -1;
}
