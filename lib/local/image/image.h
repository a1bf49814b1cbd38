/* --image: container images, which are unpacked once and cached. */
#pragma once
#include "json/json.h"

/* An image in use.  Start from NO_IMAGE. */
struct image {
	char *root;    /* the absolute path of its root file system */
	char *entry;   /* its directory in the cache, on which each user holds a shared flock() */
	int directory; /* our own locked descriptor of that */
	jv about;      /* "digest"; and "env" and "workdir", if its configuration has them */
};
#define NO_IMAGE                                                                                   \
	{                                                                                          \
		.directory = -1, .about = jv_null()                                                \
	}
#define IMAGE_AUTO __attribute__((cleanup(image_release)))

/* Returns whether --image's value names a container image, and not a folder. */
bool image_is_reference(const char *value);
/* Opens and locks the image, and fetches and unpacks it first if need be. */
int image_obtain(const char *reference, struct image *image, struct error *err);
/* Opens and locks a cached image.  Returns 1, or 0 if there is none with this digest. */
int image_open(const char *digest, struct image *image, struct error *err);
void image_release(struct image *image);

/* Adds one {sbx_image} record for each cached image. */
int image_list(jv *records, struct error *err);
/* Returns 1, or 0 if a sandbox is using the image. */
int image_remove(const char *digest, struct error *err);
