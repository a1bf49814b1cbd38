/* What a chat endpoint's refusal means, and what to do about it. */
#pragma once
#include "llm/endpoint.h"

/*
 * If the server's words, which *err holds, name a part of our request that we can do without,
 * drops that part and returns true.  Otherwise gives *err its code, its advice and whether to try
 * again.
 */
bool failure_handle(struct endpoint *endpoint, long status, jv error, struct error *err);
/* Whether the server threw the model's reply away because it did not fit the format. */
bool failure_is_bad_output(jv error);
