/*
 * The work of the helper sbx-image, which puts one image into the cache.  Only that program may
 * call this code, because libarchive takes milliseconds to load.
 *
 *     fetch.c     has skopeo copy the blobs, unless they lie in a layout already
 *     manifest.c  finds the configuration and the layers for this machine
 *     blob.c      reads each of them, and checks its size and digest
 *     layer.c     reads a layer's tar entries
 *     root.c      carries them out inside the new root
 */
#pragma once
#include <sha2.h>
#include <stdint.h>
#include <time.h>

#include "local/image/image.h"
#include "local/image/reference.h"
#include "json/json.h"

/* These limit all of an image's layers together.  sbx-images(7) states them. */
#define IMAGE_SIZE_LIMIT (64LL << 30)
#define IMAGE_ENTRY_LIMIT 1000000

/* pull.c: leaves the image in the cache, and opens it. */
int image_pull(const char *reference, struct image *image, struct error *err);

/* progress.c */
/* From now on, a signal or the end of this socket makes progress_check() fail. */
void progress_start(int tool);
/* Begins a step that has this many bytes, or 0 if that is unknown. */
void progress_step(const char *words, long long total);
void progress_reach(long long done);
/* Shows now and then how far the step has come. */
int progress_check(struct error *err);

/* fetch.c: makes a folder of manifest.json and the blobs, in this directory.  Returns it open. */
int fetch_blobs(const struct reference *reference, const char *directory, struct error *err);

/* blob.c */
struct blob {
	int fd;
	jv descriptor; /* borrowed */
	long long size, done;
	SHA2_CTX hash;
};
#define BLOB_AUTO __attribute__((cleanup(blob_close)))
/* Opens the blob that a descriptor names by its "digest" and "size". */
int blob_open(int blobs, jv descriptor, struct blob *blob, struct error *err);
/* Works like read().  The end is reported only if the blob had the right size and digest. */
ssize_t blob_read(struct blob *blob, void *bytes, size_t len, struct error *err);
void blob_close(struct blob *blob);
int blob_read_json(int blobs, jv descriptor, jv *value, struct error *err);
/* Reads a file that no descriptor names, and computes its key. */
int blob_read_index(
    int directory, const char *name, jv *value, char key[DIGEST_KEY_SIZE], struct error *err);

/* manifest.c */
struct manifest {
	int blobs; /* the folder that holds them */
	char key[DIGEST_KEY_SIZE];
	jv layers; /* descriptors, the lowest first */
	jv about;  /* "env" and "workdir" */
};
#define MANIFEST_AUTO __attribute__((cleanup(manifest_release)))
int manifest_of_layout(const struct reference *, struct manifest *manifest, struct error *err);
/* Reads the manifest.json that fetch_blobs() left in manifest->blobs. */
int manifest_of_copy(struct manifest *manifest, struct error *err);
void manifest_release(struct manifest *manifest);

/* root.c.  Start from { .fd = DIRECTORY }.  A path is one that root_clean_path() returned. */
struct root {
	int fd;
	long long size, entries;
	/* The directory of the last entry stays open for the next. */
	struct {
		struct buf path;
		int fd;
		ino_t inode;
		struct timespec mtime;
		bool stale; /* Something was removed, so the path may now lead elsewhere. */
	} parent;
	uint64_t *marks, seed; /* a hash table of the names that this layer has made */
};
/* Returns the path with no empty, "." or ".." part.  The root itself is "". */
char *root_clean_path(const char *path);
int root_begin_layer(struct root *root);
/* Fails if this many more bytes would pass the limit. */
int root_check_room(const struct root *root, long long size, struct error *err);
int root_count(struct root *root, int entries, long long size, struct error *err);
/* Each of these replaces what has that path, and sets errno if it fails. */
int root_add_directory(struct root *root, const char *path, mode_t mode, struct timespec mtime);
int root_add_file(struct root *root, const char *path, mode_t mode); /* returns it open */
int root_add_symlink(struct root *root, const char *path, const char *target, struct timespec);
int root_add_hard_link(struct root *root, const char *path, const char *target);
int root_add_nothing(struct root *root, const char *path);
/* Removes what lower layers have under this name in the path's directory.  NULL means all. */
int root_hide(struct root *root, const char *path, const char *name);
void root_end_layer(struct root *root);

/* layer.c: applies a tar archive, which may be compressed with gzip or zstd. */
struct layer_source {
	ssize_t (*read)(void *context, void *bytes, size_t len, struct error *err);
	void *context;
};
int layer_apply(const struct layer_source *source, struct root *root, struct error *err);
