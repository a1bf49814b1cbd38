/* Which variables a .env file may set, and which keys must not follow it to another address. */
#pragma once
#include "config/service.h"
#include "json/json.h"

/*
 * Appends a { usual, addresses, keys, others } for each cloud and model provider: its usual
 * address, and then lists of variables.
 */
int dotenv_services(const struct service *const *clouds, jv *services, struct error *err);
/* An object whose keys are the variables that a file may set. */
jv dotenv_names(jv services);
/* Call before the file's variables are set. */
void dotenv_withhold_keys(jv services, jv variables, const char *path);
