/* The models that a server offers. */
#pragma once
#include "llm/endpoint.h"

/* Sets the endpoint's model to the first one on its server that can write code. */
int models_pick(struct endpoint *endpoint, struct error *err);
/* Appends to an error's message the names that are most like the endpoint's model. */
void models_suggest(const struct endpoint *endpoint, struct error *err);
