/* The base URLs of the rows of share/providers.json. */
#pragma once
#include "json/json.h"

/* The row's base URL on the server that a user's setting names, for the caller to free. */
char *address_on(jv row, const char *server);
/* Whether url is base or lies beneath it.  No other host can pass for base's. */
bool address_is_under(const char *url, const char *base);
