/* What a chat endpoint's refusal means, and what to do about it. */
#pragma once
#include "llm/endpoint.h"

/* Gives *err, which holds the server's words, its code, its advice and whether to try again. */
void failure_classify(const struct endpoint *endpoint, long status, jv error, struct error *err);
/* If the server's words name a part of our request that we can do without, drops it. */
bool failure_adapt(struct endpoint *endpoint, long status, const char *words);
