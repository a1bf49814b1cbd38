/* Chooses a row of share/providers.json, its address, and the key that may go there. */
#pragma once
#include "json/json.h"

/* The values from the command line.  Each is NULL if it was not given. */
struct provider_flags {
	const char *name, *base_url, *api_key;
};

/* A provider lasts as long as the process, and is never freed. */
struct provider {
	const char *name; /* NULL for a server that the table does not have */
	jv row;           /* null for such a server */
	char *base_url;
	char *key; /* "" if there is none */
	bool needs_key;
	/* The flags or variables that advice should name. */
	const char *address_setting, *key_setting, *model_variable;
	char *unsent; /* why a key that is set was left out, or NULL */
};

int provider_choose(
    const struct provider_flags *flags, struct provider *provider, struct error *err);
/* Whether the row's field is true. */
bool provider_is(const struct provider *provider, const char *field);
/* Returns the flag or else the variable, trimmed, or NULL if it is blank.  The caller frees it. */
char *provider_setting(const char *flag, const char *variable);
