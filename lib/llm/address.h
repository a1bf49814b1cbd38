/* The base URLs of the rows of share/providers.json. */
#pragma once
#include "json/json.h"

/* Returns the row's base URL, moved to the server that the user has named.  The caller frees it. */
char *address_on(jv row, const char *server);
/* Whether url is base or lies beneath it.  A host that only starts like base's does not match. */
bool address_is_under(const char *url, const char *base);
