/* A record's "verdict".  Whatever cannot be read for certain is a retry. */
#pragma once
#include "llm/protocol/reply.h"

/* From the run alone: a retry that says what went wrong, or else finish. */
jv verdict_of_run(jv record);
jv verdict_of_reply(const struct reply *reply);
bool verdict_is_finish(jv verdict);
