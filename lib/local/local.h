/* The tool's side of the local backend.  processes.h shows how its processes fit together. */
#pragma once
#include "local/image/image.h"
#include "local/processes.h"
#include "sandbox/client.h"

#define DEFAULT_MEMORY (4LL << 30)
#define DEFAULT_PROCS 1024

/* state.c: each sandbox has one socket in the state directory, under the sandbox's name. */
int state_directory(struct error *err);
int state_bind(const char *name, struct error *err);
int state_connect(const struct sbx *box, struct error *err);
/* Removes some of the sockets that killed keepers left behind.  Many calls remove them all. */
void state_sweep(void);

/* handle.c: waits for WIRE_STATE and makes the handle from it.  handle may be NULL. */
int await_handle(int socket, const struct sbx *box, jv *handle, struct error *err);

/* create.c */
int local_create(struct sbx *box, const struct sbx_spec *spec, jv *handle, struct error *err);

/*
 * Returns the real path, or null after an error.  A plain absolute path is returned as it was
 * given, because the guest will look for it under that name.
 */
jv local_absolute(const char *path, const char *flag, bool directory, struct error *err);

/* start.c and fields.c.  setup may be NULL.  A build_limit makes it writable, up to that size. */
struct setup;
int local_start(struct sbx *box, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, jv *handle, struct error *err);
/* Starts a sandbox from fields that are complete. */
int local_start_from(struct sbx *box, struct buf *fields, struct error *err);
int local_fields(const char *name, const struct sbx_spec *spec, const struct setup *setup,
    long long build_limit, struct buf *fields, struct error *err);
long long local_disk_size(const struct sbx_spec *spec);
extern const char *const proxy_variables[];

/* system.c: a folder is opened as an image that has only a root. */
int system_open(const char *name, struct image *image, struct error *err);
/* For --from: opens the image that this sandbox's files depend on, unless one is open. */
int system_inherit(jv handle, const struct setup *setup, struct image *image, struct error *err);
/* Opens a directory of the image by its absolute path, through no link. */
int image_open_directory(const struct image *image, const char *path);
/* Returns whether this directory of the guest starts with files of the image. */
bool image_seeds(const struct image *image, const struct guest_directory *directory);
/* In these two, image may be NULL.  The second returns the handle's "image". */
const char *guest_workdir(const struct image *image);
jv system_add_fields(
    struct buf *fields, const struct image *image, const struct setup *setup, bool building);

/* backend.c */
int local_describe(const struct sbx *box, jv *handle, struct error *err);
int local_delete(struct sbx *box, struct error *err);

/* clone.c */
int local_clone(const struct sbx *from, const struct sbx *to, struct error *err);
