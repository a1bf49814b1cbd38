/* Keeps the host's tests and answers out of what is sent to a program or shown to a model. */
#pragma once
#include "base/buf.h"

/* Returns whether this host path is a directory of cases, as opposed to a suite. */
bool secrecy_holds_cases(const char *path);
/*
 * Adds to `excluded` the secrets, and the places within the path that may hold a copy of one, such
 * as .git.  Those strings are never freed.  Returns false if the path is itself secret.
 */
bool secrecy_exclude(const char *path, const struct strvec *secrets, struct strvec *excluded);
/* Does that for each of the puts, and adds to `kept` those that are not secret. */
void secrecy_filter_puts(const struct strvec *puts, const struct strvec *secrets,
    struct strvec *kept, struct strvec *excluded);
