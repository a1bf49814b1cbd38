/* Decides which variables a .env file may set, and which keys to withhold from its addresses. */
#pragma once
#include "config/service.h"
#include "json/json.h"

/*
 * Appends {default_url, addresses, keys, others} for each model provider and each cloud.  The last
 * three are lists of variable names.
 */
int dotenv_services(const struct service *const *clouds, jv *services, struct error *err);
/* Returns an object whose keys are the variables that a file may set. */
jv dotenv_names(jv services);
/*
 * Unsets the environment's keys for each service whose address the file changes.  Call it before
 * the file's variables are set.
 */
void dotenv_withhold_keys(jv services, jv variables, const char *path);
