/*
 * Under --image, a setup works on a plain copy of the image.  An overlay would save the copying,
 * but without privileges it cannot rename a directory of the image, which dpkg and npm both do.
 * Afterwards the copy is reduced to what differs, in the form of an overlay's lower layer.
 */
#pragma once
#include "local/setup/setup.h"

/* originals.c */
/* Returns whether a guest may read what has this mode, given that we may. */
bool guest_may_read(const struct image *image, mode_t mode);
/* Feeds the sink those files that are copied from this directory, with the modes of the copies. */
int originals_walk(
    const struct image *image, const char *path, struct tree_sink *to, struct error *err);

/* copy.c and freeze.c */
int root_copy(const struct image *image, const struct setup *layer, struct error *err);
int root_freeze(const struct image *image, const struct setup *layer, struct error *err);

/* prepare.c */
void root_add_variables(struct strvec *env);
int root_prepare(const struct sbx *box, const struct setup *layer, struct error *err);
