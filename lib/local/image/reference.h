/* The ways to name an image, which are skopeo's: see containers-transports(5). */
#pragma once
#include "base/buf.h"

#define DIGEST_PREFIX "sha256:"
#define DIGEST_KEY_SIZE 65

enum transport { TRANSPORT_REGISTRY, TRANSPORT_LAYOUT, TRANSPORT_ARCHIVE };

struct reference {
	enum transport transport;
	const char *given;
	char *source;       /* as skopeo takes it */
	char *path;         /* of the layout or the archive */
	const char *tag;    /* within a layout, or NULL */
	const char *digest; /* what a registry's image is pinned to, or NULL */
};
#define REFERENCE_AUTO __attribute__((cleanup(reference_release)))

/* The reference borrows the text. */
int reference_parse(const char *text, struct reference *reference, struct error *err);
/* Computes a key that changes whenever a local layout or archive does. */
int reference_key(const struct reference *, char key[DIGEST_KEY_SIZE], struct error *err);
void reference_release(struct reference *reference);
/* Returns the hexadecimal part of a SHA-256 digest, or "" if the text is not one. */
const char *digest_key(const char *digest);
