/* Passwords in URLs, and other secrets that a program may echo. */
#pragma once
#include "base/buf.h"

/* A copy with "***" for the password or token of each URL's login, for the caller to free. */
char *without_passwords(const char *string);

/* Start from { 0 }. */
struct secrets {
	struct strvec known; /* ours to free, the longest first */
};
#define SECRETS_AUTO __attribute__((cleanup(secrets_release)))

/* Learns the passwords of the URLs in a text. */
void secrets_add_urls(struct secrets *secrets, const char *text);
/* The same for NAME=VALUE.  All of the value is secret if the name says so. */
void secrets_add_variable(struct secrets *secrets, const char *pair);
void secrets_release(struct secrets *secrets);

/*
 * Takes the next bytes of a stream, and appends what is safe to show of it to out.  The rest waits
 * in held, since a secret may go on in the next bytes.  NULL for bytes ends the stream.
 */
void secrets_filter(const struct secrets *secrets, struct buf *held, const char *bytes, size_t len,
    struct buf *out);
