/* .env files, as people write them: with export, quotes, comments and CRLF. */
#pragma once
#include "json.h"

/* The variables that we document, as an object.  Others are passed over, and never evaluated. */
int dotenv_parse(const struct buf *bytes, jv *variables, struct error *err);
/* Sets them, over those of the environment: a key and its endpoint must come from one place. */
int dotenv_load(const char *path, struct error *err);
