#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/image/pull.h"

/* Registries have the same limit for a manifest. */
#define JSON_LIMIT (4 << 20)

/* O_NONBLOCK keeps a FIFO from making us wait. */
static int
open_regular(int directory, const char *name, long long *size, struct error *err)
{
	FD_AUTO int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) < 0)
		return fail(err, "invalid_image", "cannot read its file %s: %m", name);
	if (!S_ISREG(info.st_mode))
		return fail(err, "invalid_image", "its %s is not a regular file", name);
	*size = info.st_size;
	return fd_take(&fd);
}

int
blob_open(int blobs, jv descriptor, struct blob *blob, struct error *err)
{
	const char *digest = json_string(descriptor, "digest");

	*blob = (struct blob){ .fd = -1, .descriptor = descriptor };
	if (!*digest_key(digest))
		return fail(err, "invalid_image", "'%.200s' is not a SHA-256 digest", digest);
	if ((blob->fd = open_regular(blobs, digest_key(digest), &blob->size, err)) < 0)
		return -1;
	if ((double)blob->size != json_number(descriptor, "size"))
		return fail(err, "invalid_image", "the blob %s has %lld bytes instead of %.0f",
		    digest, blob->size, json_number(descriptor, "size"));
	if (blob->size > IMAGE_SIZE_LIMIT)
		return fail(err, "too_large", "the blob %s passes the limit of %lld GiB", digest,
		    IMAGE_SIZE_LIMIT >> 30);
	SHA256Init(&blob->hash);
	return 0;
}

ssize_t
blob_read(struct blob *blob, void *bytes, size_t len, struct error *err)
{
	const char *digest = json_string(blob->descriptor, "digest");
	ssize_t got = read(blob->fd, bytes, len);
	char key[DIGEST_KEY_SIZE];

	if (got < 0)
		return fail_errno(err, "cannot read the blob %s", digest);
	SHA256Update(&blob->hash, bytes, got);
	blob->done += got;
	progress_reach(blob->done);
	if (got > 0 && blob->done <= blob->size)
		return progress_check(err) < 0 ? -1 : got;

	SHA2_CTX hash = blob->hash;

	if (strcmp(SHA256End(&hash, key), digest_key(digest)) != 0 || blob->done != blob->size)
		return fail(err, "invalid_image", "the blob %s does not match its digest", digest);
	return 0;
}

void
blob_close(struct blob *blob)
{
	fd_close(&blob->fd);
}

static int
check_json_size(const char *name, long long size, struct error *err)
{
	return size > JSON_LIMIT
	    ? fail(err, "too_large", "its %s passes the limit of %d MiB", name, JSON_LIMIT >> 20)
	    : 0;
}

static int
parse(const char *name, const struct buf *text, jv *value, struct error *err)
{
	if (json_parse(buf_string(text), text->len, value, NULL) < 0 ||
	    !json_is(*value, JSON_OBJECT))
		return fail(err, "invalid_image", "its %s is not a JSON object", name);
	return 0;
}

int
blob_read_json(int blobs, jv descriptor, jv *value, struct error *err)
{
	const char *digest = json_string(descriptor, "digest");
	BLOB_AUTO struct blob blob = { .fd = -1 };
	BUF_AUTO struct buf text = { 0 };
	ssize_t got;

	if (blob_open(blobs, descriptor, &blob, err) < 0 ||
	    check_json_size(digest, blob.size, err) < 0)
		return -1;
	while ((got = blob_read(&blob, buf_reserve(&text, CHUNK), CHUNK, err)) > 0)
		buf_resize(&text, text.len + got);
	return got < 0 ? -1 : parse(digest, &text, value, err);
}

int
blob_read_index(
    int directory, const char *name, jv *value, char key[DIGEST_KEY_SIZE], struct error *err)
{
	BUF_AUTO struct buf text = { 0 };
	long long size = 0;
	FD_AUTO int fd = open_regular(directory, name, &size, err);

	if (fd < 0 || check_json_size(name, size, err) < 0)
		return -1;
	if (read_all(fd, JSON_LIMIT, &text) < 0)
		return fail_errno(err, "cannot read its %s", name);
	SHA256Data((const uint8_t *)buf_string(&text), text.len, key);
	return parse(name, &text, value, err);
}
