/* Fills in a question's templates.  The protocol then turns the prompt into a request's body. */
#pragma once
#include "llm/chat.h"
#include "llm/protocol/protocol.h"

#define PROMPT_AUTO __attribute__((cleanup(prompt_release)))
/* *prompt starts as { .schema = jv_null() }. */
int prompt_fill(const struct endpoint *endpoint, const struct question *question, jv record,
    int shrink_level, struct prompt *prompt, struct error *err);
void prompt_release(struct prompt *prompt);
