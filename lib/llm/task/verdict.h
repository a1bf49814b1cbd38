/* Reads a model's verdict.  A reply that cannot be read for certain counts as a retry. */
#pragma once
#include "llm/protocol/reply.h"

jv verdict_of_reply(const struct reply *reply);
