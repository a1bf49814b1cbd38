/* Packs and unpacks the tar streams in which directories travel to and from a sandbox. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "remote/transfer.h"

#define SECOND 1000000000

/* Reports the transfer's own failure if that stopped libarchive, and else libarchive's. */
static int
archive_failed(struct transfer *transfer, struct archive *archive, struct error *err)
{
	if (!*transfer->failure.code)
		return fail(err, "protocol_error", "cannot move '%.800s' as tar: %s",
		    transfer->path,
		    archive_error_string(archive) ? archive_error_string(archive)
		                                  : "it is malformed");
	*err = transfer->failure;
	return -1;
}

static la_ssize_t
write_block(struct archive *archive, void *data, const void *bytes, size_t len)
{
	struct transfer *transfer = data;

	(void)archive;
	return *transfer->failure.code ||
	        transfer_write(transfer, bytes, len, &transfer->failure) < 0
	    ? -1
	    : (la_ssize_t)len;
}

static int
pack_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	static const unsigned types[] = {
		[TREE_FILE] = AE_IFREG, [TREE_DIRECTORY] = AE_IFDIR, [TREE_LINK] = AE_IFLNK
	};
	struct archive_sink *packer = (struct archive_sink *)sink;

	if (entry->type == TREE_SPECIAL)
		return 0;

	struct archive_entry *header = archive_entry_new();

	archive_entry_copy_pathname(header, entry->path);
	archive_entry_set_mode(header, types[entry->type] | entry->mode);
	archive_entry_set_size(header, packer->left = entry->size);
	if (entry->type == TREE_FILE && entry->mtime_ns > 0)
		archive_entry_set_mtime(header, entry->mtime_ns / SECOND, entry->mtime_ns % SECOND);
	else
		archive_entry_set_mtime(header, entry->mtime_ns < 0 ? 0 : time(NULL), 0);
	if (entry->type == TREE_LINK)
		archive_entry_copy_symlink(header, entry->target);

	int status = archive_write_header(packer->archive, header);

	archive_entry_free(header);
	return status < ARCHIVE_WARN ? archive_failed(packer->transfer, packer->archive, err) : 0;
}

static int
pack_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct archive_sink *packer = (struct archive_sink *)sink;

	/* A file must keep the size in its header, or libarchive would silently pad or cut it. */
	packer->left -= (long long)len;
	if (len ? packer->left < 0 : packer->left > 0)
		return fail(err, "io_error",
		    "a file in '%.800s' changed its size while it was read",
		    packer->transfer->path);
	return archive_write_data(packer->archive, bytes, len) < 0
	    ? archive_failed(packer->transfer, packer->archive, err)
	    : 0;
}

struct archive_sink
archive_sink(struct transfer *transfer)
{
	struct archive *archive = archive_write_new();

	/* Only pax has fractions of a second, which make compares.  Names stay plain bytes. */
	archive_write_set_format_pax(archive);
	archive_write_set_format_option(archive, "pax", "hdrcharset", "BINARY");
	archive_write_open(archive, transfer, NULL, write_block, NULL);
	return (struct archive_sink){ { pack_entry, pack_data }, transfer, archive };
}

int
archive_sink_end(struct archive_sink *sink, struct error *err)
{
	int status = archive_write_close(sink->archive) < ARCHIVE_WARN
	    ? archive_failed(sink->transfer, sink->archive, err)
	    : 0;

	archive_write_free(sink->archive);
	return status;
}

struct reader {
	struct transfer *transfer;
	bool begun;
	long long header_at; /* the offset of the header being read, or -1 */
};

static la_ssize_t
read_block(struct archive *archive, void *data, const void **block)
{
	struct reader *reader = data;
	struct buf *bytes = &reader->transfer->job.streams[0].bytes;

	(void)archive;
	if (reader->begun)
		buf_resize(bytes, 0);
	reader->begun = true;
	/*
	 * libarchive keeps a whole header in memory, and the map of a sparse file can be endless.
	 */
	if (reader->header_at >= 0 &&
	    reader->transfer->job.streams[0].at - reader->header_at > 2LL * JOB_PIECE)
		return fail(&reader->transfer->failure, "protocol_error",
		    "the sandbox sent an endless tar header");
	if (!bytes->len && transfer_read(reader->transfer, &reader->transfer->failure) < 0)
		return -1;
	*block = bytes->data;
	return (la_ssize_t)bytes->len;
}

/*
 * Returns -2 if the archive is malformed.  The paths are not checked here, because the tool checks
 * them, as it does for a local sandbox.
 */
static int
unpack_member(struct archive *archive, struct archive_entry *header, struct tree_sink *sink,
    struct error *err)
{
	const char *name = archive_entry_pathname(header), *target = archive_entry_symlink(header);
	unsigned kind = archive_entry_filetype(header);
	enum tree_type type = kind == AE_IFREG ? TREE_FILE
	    : kind == AE_IFDIR                 ? TREE_DIRECTORY
	    : kind == AE_IFLNK                 ? TREE_LINK
	                                       : TREE_SPECIAL;
	char chunk[CHUNK];

	if (!name || !text_starts(name, "./"))
		return -2;
	if (!name[2])
		return 0;

	AUTO_FREE char *path =
	    xformat("%.*s", (int)strlen(name) - 2 - (name[strlen(name) - 1] == '/'), name + 2);
	const struct tree_entry entry = { path, type, (int)archive_entry_perm(header) & 07777,
		type == TREE_FILE ? archive_entry_size(header) : 0,
		tree_nanoseconds(archive_entry_mtime(header), archive_entry_mtime_nsec(header)),
		.target = target ? target : "" };

	if (sink->entry(sink, &entry, err) < 0)
		return -1;
	for (la_ssize_t got = type == TREE_FILE; got > 0;) {
		if ((got = archive_read_data(archive, chunk, sizeof chunk)) < 0)
			return -2;
		if (sink->data(sink, chunk, got, err) < 0)
			return -1;
	}
	return 0;
}

int
archive_feed(struct transfer *transfer, struct tree_sink *sink, struct error *err)
{
	struct archive *archive = archive_read_new();
	struct reader reader = { transfer };
	struct archive_entry *header;
	int status = 0;

	archive_read_support_format_tar(archive);
	if (archive_read_open(archive, &reader, NULL, read_block, NULL) < ARCHIVE_WARN)
		status = -2;
	while (status == 0) {
		reader.header_at = transfer->job.streams[0].at;

		int got = archive_read_next_header(archive, &header);

		reader.header_at = -1;
		if (got == ARCHIVE_EOF)
			break;
		status = got == ARCHIVE_OK || got == ARCHIVE_WARN
		    ? unpack_member(archive, header, sink, err)
		    : -2;
	}
	if (status == -2)
		status = archive_failed(transfer, archive, err);
	archive_read_free(archive);
	return status;
}
