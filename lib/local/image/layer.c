/*
 * Reads a layer with two of libarchive's readers: one decompresses, and feeds the other, which
 * reads tar.  Between them we count the bytes, so that no small layer can grow without end.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "local/image/pull.h"

#define TAR_BLOCK 512
#define WHITEOUT ".wh."
#define OPAQUE ".wh..wh..opq"
/* libarchive keeps a whole header in memory, and the map of a sparse file can be endless. */
#define HEADER_LIMIT (2 << 20)

struct reader {
	const struct layer_source *source;
	struct root *root;
	struct archive *decompressor, *tar;
	struct error failure; /* of one of our callbacks */
	long long bytes;      /* that were decompressed */
	long long header_at;  /* the offset of the header being read, or -1 */
	bool ended;
	char chunk[CHUNK];
};

static int
malformed(const struct reader *reader, struct archive *archive, struct error *err)
{
	if (*reader->failure.code) {
		*err = reader->failure;
		return -1;
	}
	return fail(err, "invalid_image", "a layer is malformed: %.300s",
	    archive_error_string(archive) ? archive_error_string(archive) : "it cannot be read");
}

static la_ssize_t
read_compressed(struct archive *archive, void *context, const void **block)
{
	struct reader *reader = context;

	(void)archive;
	*block = reader->chunk;
	return reader->source->read(
	    reader->source->context, reader->chunk, sizeof reader->chunk, &reader->failure);
}

static la_ssize_t
read_decompressed(struct archive *archive, void *context, const void **block)
{
	static const char padding[TAR_BLOCK];
	struct reader *reader = context;
	la_int64_t offset;
	size_t len;

	(void)archive;
	if (reader->ended)
		return 0;
	if (reader->header_at >= 0 && reader->bytes - reader->header_at > HEADER_LIMIT)
		return fail(&reader->failure, "too_large",
		    "a tar header passes the limit of %d MiB", HEADER_LIMIT >> 20);
	if (progress_check(&reader->failure) < 0)
		return -1;

	int status = archive_read_data_block(reader->decompressor, block, &len, &offset);

	if (status == ARCHIVE_EOF) {
		/* Some builders, such as `umoci insert`, leave the last file unpadded. */
		reader->ended = true;
		*block = padding;
		return -reader->bytes & (TAR_BLOCK - 1);
	}
	if (status != ARCHIVE_OK)
		return malformed(reader, reader->decompressor, &reader->failure);
	reader->bytes += (long long)len;
	return root_count(reader->root, 0, (long long)len, &reader->failure) < 0 ? -1
	                                                                         : (la_ssize_t)len;
}

static int
cannot_unpack(const char *path, struct error *err)
{
	bool our_fault = errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO ||
	    errno_is_shortage(errno);

	return our_fault ? fail_errno(err, "cannot write '%.300s' in SBX_CACHE_DIR", path)
	                 : fail(err, "invalid_image", "cannot unpack '%.300s': %m", path);
}

static int
add_file(struct reader *reader, struct archive_entry *entry, const char *path,
    struct timespec mtime, struct error *err)
{
	long long size = archive_entry_size(entry), end = 0, written = 0;
	long long start = archive_filter_bytes(reader->tar, 0);

	/* The size counts before the data comes, so that too large a file is refused at once. */
	if (root_check_room(reader->root, size, err) < 0)
		return -1;

	FD_AUTO int fd = root_add_file(reader->root, path, archive_entry_perm(entry));
	const void *block;
	la_int64_t offset;
	size_t len;
	int status;

	if (fd < 0)
		return cannot_unpack(path, err);
	while (
	    (status = archive_read_data_block(reader->tar, &block, &len, &offset)) == ARCHIVE_OK) {
		if (offset < end || offset > size - (long long)len)
			return fail(err, "invalid_image", "'%.300s' has a malformed size", path);
		if ((offset > end && lseek(fd, offset, SEEK_SET) < 0) ||
		    write_all(fd, block, len) < 0)
			return cannot_unpack(path, err);
		end = offset + (long long)len;
		written += (long long)len;
	}
	if (status != ARCHIVE_EOF)
		return malformed(reader, reader->tar, err);
	if (size < 0 || start + written > reader->bytes)
		return fail(err, "invalid_image", "a layer ends inside '%.300s'", path);
	if ((end < size && ftruncate(fd, size) < 0) ||
	    futimens(fd, (struct timespec[]){ mtime, mtime }) < 0)
		return cannot_unpack(path, err);
	/* The holes of a sparse file count too, because a copy may fill them. */
	return root_count(reader->root, 0, size - written, err);
}

/* Applies anything but a regular file.  Returns 1 if it is one. */
static int
add_other(struct root *root, struct archive_entry *entry, const char *path, struct timespec mtime)
{
	const char *name = basename(path), *target = archive_entry_symlink(entry);

	/* No file may have such a name.  aufs kept its own records in directories that did. */
	if (strcmp(name, OPAQUE) == 0)
		return root_hide(root, path, NULL);
	if (text_starts(name, WHITEOUT))
		return root_hide(root, path, name + strlen(WHITEOUT));
	if (text_starts(path, WHITEOUT) || strstr(path, "/" WHITEOUT))
		return 0;
	if (archive_entry_hardlink(entry)) {
		AUTO_FREE char *original = root_clean_path(archive_entry_hardlink(entry));

		return root_add_hard_link(root, path, original);
	}
	switch (archive_entry_filetype(entry)) {
	case AE_IFREG:
		return 1;
	case AE_IFDIR:
		return root_add_directory(root, path, archive_entry_perm(entry), mtime);
	case AE_IFLNK:
		return root_add_symlink(root, path, target ? target : "", mtime);
	default:
		return root_add_nothing(root, path);
	}
}

static int
apply_entry(struct reader *reader, struct archive_entry *entry, struct error *err)
{
	const char *given = archive_entry_pathname(entry);
	AUTO_FREE char *path = root_clean_path(given ? given : "");
	struct timespec mtime = { archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) };

	if (root_count(reader->root, 1, 0, err) < 0)
		return -1;

	int status = add_other(reader->root, entry, path, mtime);

	if (status != 0)
		return status < 0 ? cannot_unpack(path, err)
		                  : add_file(reader, entry, path, mtime, err);
	return archive_read_data_skip(reader->tar) == ARCHIVE_OK
	    ? 0
	    : malformed(reader, reader->tar, err);
}

static int
open_readers(struct reader *reader, struct error *err)
{
	struct archive_entry *entry;

	/* The content decides, as in Docker, because media types are often wrong about this. */
	archive_read_support_filter_gzip(reader->decompressor);
	archive_read_support_filter_zstd(reader->decompressor);
	archive_read_support_format_raw(reader->decompressor);
	archive_read_support_format_empty(reader->decompressor);
	archive_read_support_format_tar(reader->tar);
	archive_read_support_format_empty(reader->tar);

	int status = archive_read_open(reader->decompressor, reader, NULL, read_compressed, NULL);

	if (status == ARCHIVE_OK)
		status = archive_read_next_header(reader->decompressor, &entry);
	if (status < ARCHIVE_OK)
		return malformed(reader, reader->decompressor, err);
	if (archive_filter_count(reader->decompressor) > 2)
		return fail(err, "invalid_image", "a layer is compressed more than once");
	reader->ended = status == ARCHIVE_EOF;
	if (archive_read_open(reader->tar, reader, NULL, read_decompressed, NULL) != ARCHIVE_OK)
		return malformed(reader, reader->tar, err);
	return 0;
}

static int
apply_entries(struct reader *reader, struct error *err)
{
	for (struct archive_entry *entry;;) {
		reader->header_at = reader->bytes;

		/* A warning comes with each name that is not ASCII, whose bytes we get as they are.
		 */
		int status = archive_read_next_header(reader->tar, &entry);

		reader->header_at = -1;
		if (*reader->failure.code ||
		    (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF))
			return malformed(reader, reader->tar, err);
		if (status == ARCHIVE_EOF)
			return 0;
		if (apply_entry(reader, entry, err) < 0)
			return -1;
	}
}

int
layer_apply(const struct layer_source *source, struct root *root, struct error *err)
{
	if (root_begin_layer(root) < 0)
		return fail_errno(err, "cannot unpack a layer");

	struct reader reader = { source, root, archive_read_new(), archive_read_new() };
	int status = open_readers(&reader, err) < 0 ? -1 : apply_entries(&reader, err);

	archive_read_free(reader.tar);
	archive_read_free(reader.decompressor);
	root_end_layer(root);
	return status;
}
