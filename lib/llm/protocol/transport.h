/* HTTP requests to a model's server, with its key. */
#pragma once
#include "http/http.h"
#include "llm/endpoint.h"

/* Fails only if no whole response came.  What did come is still in *response. */
int transport_post(const struct endpoint *endpoint, const struct buf *body,
    struct http_response *response, struct error *err);
/* Returns the names of the server's models, in its order, or null if it has no list. */
jv transport_list_models(const struct endpoint *endpoint);
