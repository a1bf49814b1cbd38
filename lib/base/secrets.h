/* Hides passwords in URLs, and other secrets that a program may echo. */
#pragma once
#include "base/buf.h"

/* Returns a copy in which each URL's password or token is "***".  The caller frees it. */
char *without_passwords(const char *string);

/* Initialise it to { 0 }. */
struct secrets {
	struct strvec known; /* owns its strings; the longest is first */
};
#define SECRETS_AUTO __attribute__((cleanup(secrets_release)))

/* Learns the passwords of the URLs in a text. */
void secrets_add_urls(struct secrets *secrets, const char *text);
/* The same for NAME=VALUE.  The whole value is a secret if NAME ends in KEY, TOKEN or the like. */
void secrets_add_variable(struct secrets *secrets, const char *pair);
void secrets_release(struct secrets *secrets);

/*
 * Takes the next bytes of a stream, and appends the part that is safe to show to out.  The rest
 * waits in held, since a secret may continue in later bytes.  Pass NULL for bytes to end the
 * stream.
 */
void secrets_filter(const struct secrets *secrets, struct buf *held, const char *bytes, size_t len,
    struct buf *out);
