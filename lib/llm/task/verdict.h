/* A model's verdict.  Whatever cannot be read for certain is a retry. */
#pragma once
#include "llm/protocol/reply.h"

jv verdict_of_reply(const struct reply *reply);
