/* Reads .env files as people write them: with export, quotes, comments and CRLF. */
#pragma once
#include "config/service.h"
#include "json/json.h"

/* Reads the variables that are keys of known, and skips the others.  Nothing is evaluated. */
int dotenv_parse(const struct buf *bytes, jv known, jv *variables, struct error *err);
/*
 * Sets the documented variables from the file, overriding the environment.  If the file changes a
 * service's address, the environment's keys for that service are unset, also for our children.
 */
int dotenv_load(const char *path, const struct service *const *clouds, struct error *err);
/* Whether this process or a parent unset that key, and the file had none to replace it. */
bool dotenv_withheld(const char *variable);
#define DOTENV_WITHHELD_BECAUSE                                                                    \
	"the key comes from the environment and its address from --dotenv; keep both in one place"
