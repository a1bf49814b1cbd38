/* Puts, gets, lists and removes files.  Each operation is one transfer (transfer.h). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "remote/guest.h"
#include "remote/transfer.h"

#define LISTING_LIMIT (20 << 20)
/* For an upload up to this size, we do not spend a request on measuring the disk. */
#define SMALL_UPLOAD (16 << 20)

/* Receives an upload from the tool.  Its first entry says whether it is a file or a directory. */
struct receiver {
	struct tree_sink sink;
	struct cloud *cloud;
	jv machine;
	const char *path;
	char detail[48]; /* the mode, and for a file perhaps "@" and its time */
	struct transfer transfer;
	struct archive_sink packer;
	bool in_file;
	int64_t announced; /* the total size of the files so far */
	/* Both are 0 until they are measured, and -1 if the sandbox cannot measure them. */
	int64_t disk_size, unused;
};

static int
measure_disk(struct receiver *receiver, struct error *err)
{
	TRANSFER_AUTO struct transfer transfer;
	const struct buf *output = &transfer.job.streams[0].bytes;
	int status = transfer_start(
	    &transfer, receiver->cloud, receiver->machine, "room", receiver->path, "", err);

	while (status >= 0 && output->len < CHUNK && (status = transfer_read(&transfer, err)) > 0)
		;

	char *at = (char *)buf_string(output);

	receiver->disk_size = strtoll(at, &at, 10);
	receiver->unused = strtoll(at, &at, 10);
	if (receiver->disk_size <= 0)
		receiver->disk_size = receiver->unused = -1;
	return status < 0 ? -1 : 0;
}

/*
 * A directory's files replace old ones as they arrive, so they need only fit the disk.  A single
 * file is first written next to the old one, so it must fit the free space.
 */
static int
check_room(struct receiver *receiver, const struct tree_entry *entry, struct error *err)
{
	bool single = !*entry->path && entry->type == TREE_FILE;
	int64_t size = entry->size;

	if (*entry->path && __builtin_add_overflow(receiver->announced, entry->size, &size))
		size = INT64_MAX;
	if (*entry->path)
		receiver->announced = size;
	if (size <= SMALL_UPLOAD)
		return 0;
	if (!receiver->disk_size && measure_disk(receiver, err) < 0)
		return -1;
	return tree_check_room(
	    receiver->path, size, single ? receiver->unused : receiver->disk_size, err);
}

static int
receive_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct receiver *receiver = (struct receiver *)sink;
	bool directory = entry->type == TREE_DIRECTORY;

	receiver->in_file = entry->type == TREE_FILE;
	if (check_room(receiver, entry, err) < 0)
		return -1;
	if (*entry->path)
		return receiver->packer.sink.entry(&receiver->packer.sink, entry, err);

	char *detail = receiver->detail;

	if (entry->mode != TREE_ANY_MODE)
		detail += snprintf(detail, 8, "%o", entry->mode);
	if (!directory && entry->mtime_ns > 0)
		snprintf(detail, 32, "@%lld.%09lld", (long long)entry->mtime_ns / 1000000000,
		    (long long)entry->mtime_ns % 1000000000);
	if (transfer_start(&receiver->transfer, receiver->cloud, receiver->machine,
	        directory ? "put-directory" : "put-file", receiver->path, receiver->detail,
	        err) < 0)
		return -1;
	if (directory)
		receiver->packer = archive_sink(&receiver->transfer);
	return 0;
}

static int
receive_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct receiver *receiver = (struct receiver *)sink;

	receiver->in_file = len > 0;
	return receiver->packer.archive
	    ? receiver->packer.sink.data(&receiver->packer.sink, bytes, len, err)
	    : transfer_write(&receiver->transfer, bytes, len, err);
}

int
remote_put(struct cloud *cloud, jv machine, const char *path, int stream, struct error *err)
{
	struct receiver receiver = { { receive_entry, receive_data }, cloud, machine, path };
	int status = tree_decode(stream, &receiver.sink, err);
	/* A directory is still delivered if some of its files could not be read. */
	bool whole = status == 0 ||
	    (receiver.packer.archive && !receiver.in_file && error_is_about_path(err));
	struct error late;

	if (!whole)
		receiver.transfer.failure = *err;
	if (receiver.packer.archive && archive_sink_end(&receiver.packer, whole ? err : &late) < 0)
		status = -1, whole = false;
	if (whole && transfer_finish(&receiver.transfer, err) < 0)
		status = -1;
	transfer_release(&receiver.transfer);
	return status;
}

/* Parses "TYPE MODE SIZE TIME PATH\0TARGET\0".  Returns its length, or 0 if it is incomplete. */
static size_t
parse_entry(const char *text, size_t len, struct tree_entry *entry)
{
	const char *end = memchr(text, '\0', len),
	           *last = end ? memchr(end + 1, '\0', text + len - end - 1) : NULL;
	char *at;

	if (!last)
		return 0;
	entry->type = *text == 'f' ? TREE_FILE
	    : *text == 'd'         ? TREE_DIRECTORY
	    : *text == 'l'         ? TREE_LINK
	                           : TREE_SPECIAL;
	entry->mode = (int)strtol(text + (*text != '\0'), &at, 8) & 07777;
	entry->size = strtoll(at, &at, 10) * (entry->type == TREE_FILE);

	int64_t seconds = strtoll(at, &at, 10), fraction = 0;

	if (*at == '.')
		for (int scale = 100000000; *++at >= '0' && *at <= '9'; scale /= 10)
			fraction += (int64_t)(*at - '0') * scale;
	entry->mtime_ns = tree_nanoseconds(seconds, fraction);
	entry->path = at + (*at == ' ');
	entry->target = end + 1;
	return last + 1 - text;
}

static int
by_path(const void *a, const void *b)
{
	return strcmp(((const struct tree_entry *)a)->path, ((const struct tree_entry *)b)->path);
}

static int
send_listing(struct transfer *transfer, struct tree_sink *sink, struct error *err)
{
	const struct buf *text = &transfer->job.streams[0].bytes;
	BUF_AUTO struct buf entries = { 0 };
	struct tree_entry entry = { 0 };
	int status;

	while ((status = transfer_read(transfer, err)) > 0)
		if (text->len > LISTING_LIMIT)
			return fail(err, "too_large", "the listing passes the limit of 20 MiB");
	for (size_t at = 0, len; status == 0 && at < text->len &&
	     (len = parse_entry(text->data + at, text->len - at, &entry));
	     at += len) {
		if (entries.len > LISTING_LIMIT)
			return fail(err, "too_large", "the listing passes the limit of 20 MiB");
		buf_add(&entries, &entry, sizeof entry);
	}

	struct tree_entry *all = (struct tree_entry *)entries.data;
	size_t count = entries.len / sizeof entry;

	if (count)
		qsort(all, count, sizeof entry, by_path);
	for (size_t i = 0; status == 0 && i < count; i++)
		status = sink->entry(sink, &all[i], err);
	return status;
}

static int
send_contents(struct transfer *transfer, int depth, struct tree_sink *sink, struct error *err)
{
	struct buf *bytes = &transfer->job.streams[0].bytes;
	struct tree_entry root = { 0 };
	size_t len;
	int status;

	while (!(len = parse_entry(buf_string(bytes), bytes->len, &root)))
		if ((status = bytes->len > CHUNK ? 0 : transfer_read(transfer, err)) <= 0)
			return status < 0 ? -1
			                  : fail(err, "protocol_error",
			                        "the sandbox sent a malformed file stream");
	if (sink->entry(sink, &root, err) < 0)
		return -1;
	buf_drop_front(bytes, len);
	if (root.type == TREE_DIRECTORY && depth && archive_feed(transfer, sink, err) < 0)
		return -1;
	if (root.type != TREE_FILE)
		return transfer_finish(transfer, err);
	do {
		if (bytes->len && sink->data(sink, bytes->data, bytes->len, err) < 0)
			return -1;
		buf_resize(bytes, 0);
	} while ((status = transfer_read(transfer, err)) > 0);
	return status < 0 ? -1 : sink->data(sink, "", 0, err);
}

int
remote_get(struct cloud *cloud, jv machine, const char *path, int depth, struct tree_sink *sink,
    struct error *err)
{
	AUTO_FREE char *levels = xformat("%d", depth);
	TRANSFER_AUTO struct transfer transfer;

	if (transfer_start(
	        &transfer, cloud, machine, sink->data ? "get" : "list", path, levels, err) < 0)
		return -1;
	return sink->data ? send_contents(&transfer, depth, sink, err)
	                  : send_listing(&transfer, sink, err);
}

int
remote_remove(struct cloud *cloud, jv machine, const char *path, bool recursive, struct error *err)
{
	AUTO_FREE char *target = tree_path_to_remove(path, recursive, err);
	TRANSFER_AUTO struct transfer transfer = { 0 };

	if (!target ||
	    transfer_start(
	        &transfer, cloud, machine, "remove", target, recursive ? "1" : "0", err) < 0)
		return -1;
	return transfer_finish(&transfer, err);
}

int
remote_store_env(struct cloud *cloud, jv machine, const struct strvec *env, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };
	TRANSFER_AUTO struct transfer transfer;

	buf_add_string(&text, "set --");
	for (size_t i = 0; i < env->count; i++)
		text_add_shell_word(&text, env->at[i]);
	buf_add_string(&text, " \"$@\"\n");
	if (transfer_start(&transfer, cloud, machine, "put-file", STORED_ENV, "600", err) < 0 ||
	    transfer_write(&transfer, text.data, text.len, err) < 0)
		return -1;
	return transfer_finish(&transfer, err);
}
