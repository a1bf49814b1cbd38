#include "local/image/pull.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/cache.h"
#include "local/guest.h"
#include "tree/tree.h"

static ssize_t
read_blob(void *blob, void *bytes, size_t len, struct error *err)
{
	return blob_read(blob, bytes, len, err);
}

/*
 * Root writes as its guest.  The files then belong to the guest, and no mistake of ours could
 * write where only root may.
 */
static int
apply_as_guest(struct blob *blob, struct root *root, struct error *err)
{
	bool as_guest = runs_as_host_root();
	int gid = setfsgid(as_guest ? ROOTS_GUEST_ID : getegid());
	int uid = setfsuid(as_guest ? ROOTS_GUEST_ID : geteuid());
	mode_t mask = umask(0);
	int status = as_guest && setfsuid(-1) != ROOTS_GUEST_ID
	    ? fail(err, "permission_denied", "cannot write as uid %d", ROOTS_GUEST_ID)
	    : layer_apply(&(struct layer_source){ read_blob, blob }, root, err);

	umask(mask);
	setfsuid(uid);
	setfsgid(gid);
	return status;
}

/* A layer is checked as it is unpacked.  If it proves wrong, the whole tree is thrown away. */
static int
apply_layer(int blobs, jv descriptor, const char *step, struct root *root, struct error *err)
{
	BLOB_AUTO struct blob blob = { .fd = -1 };
	char rest[CHUNK];
	ssize_t got;

	if (blob_open(blobs, descriptor, &blob, err) < 0)
		return -1;
	progress_step(step, blob.size);

	int status = apply_as_guest(&blob, root, err);

	if (status < 0 && !error_is(err, "invalid_image"))
		return -1;
	/* A wrong digest explains a malformed layer better than the reader can. */
	while ((got = blob_read(&blob, rest, sizeof rest, err)) > 0)
		;
	return got < 0 ? -1 : status;
}

static int
make_root(int entry, struct error *err)
{
	FD_AUTO int fd = mkdirat(entry, "root", 0700) < 0
	    ? -1
	    : openat(entry, "root", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool as_guest = runs_as_host_root();

	if (fd < 0 || fchmod(fd, 0755) < 0 ||
	    (as_guest && fchown(fd, ROOTS_GUEST_ID, ROOTS_GUEST_ID) < 0))
		return fail_errno(err, "cannot make its root in SBX_CACHE_DIR");
	return fd_take(&fd);
}

static int
unpack(const struct manifest *manifest, int entry, jv *info, struct error *err)
{
	FD_AUTO int fd = make_root(entry, err);
	struct root root = { .fd = fd };

	if (fd < 0)
		return -1;
	JSON_EACH (layer, manifest->layers) {
		AUTO_FREE char *step = xformat(
		    "unpacking layer %d of %d", layer.index + 1, json_length(manifest->layers));

		if (apply_layer(manifest->blobs, layer.value, step, &root, err) < 0)
			return -1;
	}
	json_set(info, "size", json_count(root.size));
	json_set(info, "created_at", json_time(time(NULL)));
	json_merge(info, manifest->about);
	return 0;
}

static int
pull_into(const struct reference *reference, const char *path, int entry, struct image *image,
    struct error *err)
{
	MANIFEST_AUTO struct manifest manifest = { -1, "", jv_null(), jv_null() };
	AUTO_FREE char *fetched = xformat("%s/fetched", path);
	JSON_AUTO jv info = jv_object();

	if (reference->transport == TRANSPORT_REGISTRY)
		say("fetching the image %s, once", reference->given);
	if (reference->transport == TRANSPORT_LAYOUT
	        ? manifest_of_layout(reference, &manifest, err) < 0
	        : (manifest.blobs = fetch_blobs(reference, fetched, err)) < 0 ||
	            manifest_of_copy(&manifest, err) < 0)
		return -1;

	AUTO_FREE char *digest = xformat(DIGEST_PREFIX "%s", manifest.key);
	int found = image_open(digest, image, err);

	if (found != 0)
		return found < 0 ? -1 : 0;
	say("unpacking the image %s, once", reference->given);
	if (unpack(&manifest, entry, &info, err) < 0)
		return -1;
	if (tree_remove(entry, "fetched") < 0 && errno != ENOENT)
		return fail_errno(err, "cannot remove its blobs");
	/* Another process may have just pulled the same image under another name. */
	if (cache_commit(CACHE_IMAGES, manifest.key, path, entry, info, err) < 0 &&
	    errno != ENOTEMPTY && errno != EEXIST)
		return -1;
	return image_open(digest, image, err) > 0 ? 0 : fail(err, "io_error", "it has vanished");
}

int
image_pull(const char *text, struct image *image, struct error *err)
{
	REFERENCE_AUTO struct reference reference = { 0 };
	AUTO_FREE char *path = NULL;

	if (reference_parse(text, &reference, err) < 0)
		return -1;

	FD_AUTO int entry = cache_begin(CACHE_IMAGES, "pull", &path, err);

	if (entry < 0)
		return -1;

	int status = pull_into(&reference, path, entry, image, err);

	progress_step("", 0);
	say_progress("");
	tree_remove(AT_FDCWD, path);
	return status < 0
	    ? fail(err, err->code, "cannot use the image '%.300s': %s", text, err->message)
	    : 0;
}
