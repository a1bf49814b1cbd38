/* .env files, as people write them: with export, quotes, comments and CRLF. */
#pragma once
#include "config/service.h"
#include "json/json.h"

/* Reads the variables that are keys of known.  Others are passed over, and never evaluated. */
int dotenv_parse(const struct buf *bytes, jv known, jv *variables, struct error *err);
/*
 * Sets the variables that we document, over those of the environment.  Where the file moves a
 * service to another address, the environment's keys for it are unset, also for our children.
 */
int dotenv_load(const char *path, const struct service *const *clouds, struct error *err);
/* Whether this process or a parent has unset that variable, and the file had no key in its place.
 */
bool dotenv_withheld(const char *variable);
#define DOTENV_WITHHELD_BECAUSE                                                                    \
	"the key comes from the environment and its address from --dotenv; keep both in one place"
