/* What a chat endpoint's refusal means, and what to do about it. */
#pragma once
#include "llm/endpoint.h"

/*
 * *err holds the server's message.  If that names a part of the request that we can do without,
 * this drops the part and returns true.  Otherwise it sets err's code, advice and retryable flag.
 */
bool failure_handle(struct endpoint *endpoint, long status, jv error, struct error *err);
/* Whether the server threw the model's reply away because it did not fit the format. */
bool failure_is_bad_output(jv error);
