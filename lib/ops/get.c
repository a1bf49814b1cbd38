#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "ops/ops.h"
#include "tool/output.h"

#define INLINE_LIMIT (16 << 20)

/* Receives one file into contents.  If contents is NULL, the file is printed, with no limit. */
struct file_sink {
	struct tree_sink sink;
	const char *path;
	struct buf *contents;
	size_t limit;
};

static int
check_room(const struct file_sink *file, uint64_t size, struct error *err)
{
	if (!file->contents || size <= file->limit)
		return 0;
	return fail(err, "too_large", "'%.800s' passes the limit of %s; use --to DIR or --raw",
	    file->path,
	    size > INLINE_LIMIT ? "16 MiB for a file inside a record" : "64 MiB for a record");
}

static int
file_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	const struct file_sink *file = (struct file_sink *)sink;

	if (entry->type == TREE_DIRECTORY)
		return fail(
		    err, "is_directory", "'%.800s' is a directory; --to DIR copies it", file->path);
	if (entry->type != TREE_FILE)
		return fail(err, "invalid_path", "'%.800s' is a special file", file->path);
	return check_room(file, entry->size, err);
}

static int
file_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	const struct file_sink *file = (struct file_sink *)sink;

	if (!file->contents)
		return output_write(bytes, len, err);
	buf_add(file->contents, bytes, len);
	return check_room(file, file->contents->len, err);
}

int
sbx_get_raw(const struct sbx *box, const char *path, struct error *err)
{
	struct file_sink file = { { file_entry, file_data }, path, NULL, 0 };

	return box_get(box, path, 0, &file.sink, err);
}

int
sbx_get_inline(const struct sbx *box, const char *path, jv *item, size_t *room, struct error *err)
{
	BUF_AUTO struct buf contents = { 0 };
	size_t limit = *room / 2 < INLINE_LIMIT ? *room / 2 : INLINE_LIMIT;
	struct file_sink file = { { file_entry, file_data }, path, &contents, limit };

	if (box_get(box, path, 0, &file.sink, err) < 0)
		return -1;

	const char *bytes = buf_string(&contents);
	size_t size = json_escaped_size(bytes, contents.len);
	bool text = text_valid_len(bytes, strlen(bytes)) == contents.len && size <= *room;

	json_set(item, "size", json_count((long long)contents.len));
	json_set(item, text ? "text" : "base64",
	    text ? json_bytes(bytes, contents.len) : json_base64(bytes, contents.len));
	*room -= text ? size : contents.len / 3 * 4;
	return 0;
}

struct download {
	struct tree_unpacker unpacker;
	jv dropped;
};

static void
report_dropped(struct tree_unpacker *unpacker, const char *path, const char *why)
{
	struct download *download = (struct download *)unpacker;

	/* The list is capped, because the guest chooses how many entries are dropped. */
	if (json_length(download->dropped) >= 1000)
		return;
	say("'%s': dropped %s", path, why);
	json_push(
	    &download->dropped, json_object("path", json_text(path), "reason", json_text(why)));
}

static void
abandon(void *unpacker)
{
	tree_unpack_abandon(unpacker);
}

static int
own_umask(void)
{
	mode_t mask = umask(0777);

	umask(mask);
	return (int)mask;
}

int
sbx_get_to(const struct sbx *box, const char *path, const char *directory, long long size_limit,
    jv *item, struct error *err)
{
	AUTO_FREE char *name = sbx_copy_name(path), *copy = sbx_join(directory, name);
	FD_AUTO int fd = make_directories(AT_FDCWD, directory, 0777) < 0
	    ? -1
	    : open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot make the directory '%.800s'", directory);

	struct download download = { tree_unpacker(fd, name), jv_null() };

	download.unpacker.dropped = report_dropped;
	download.unpacker.keep_times = true;
	download.unpacker.size_limit = size_limit;
	download.unpacker.umask = own_umask();
	interrupt_undo_with(abandon, &download.unpacker);

	int status = box_get(box, path, TREE_ANY_DEPTH, &download.unpacker.sink, err);

	status = tree_unpack_end(&download.unpacker, status, err);
	interrupt_undo_with(NULL, NULL);
	json_set(item, "size", json_count(download.unpacker.size));
	json_set(item, "to", status == 0 ? json_text(copy) : jv_null());
	json_set(item, "dropped", download.dropped);
	return status;
}
