/* The environment variables that configure one cloud service. */
#pragma once

/* Each list ends with NULL.  Among addresses and among keys, the first that is set counts. */
struct service {
	const char *name;
	const char *default_url;
	const char *const *url_variables;
	const char *const *key_variables;
	const char *const *other_variables; /* may be NULL */
};

#define VARIABLES(...) ((const char *const[]){ __VA_ARGS__, 0 })
