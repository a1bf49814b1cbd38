/* The body of a chat request.  It holds nothing that the user did not ask for but the format. */
#pragma once
#include "llm/chat.h"

int request_body(const struct endpoint *endpoint, const struct question *question, jv record,
    int squeeze, jv *body, struct error *err);
