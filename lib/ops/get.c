/* Copies files out of a sandbox: into the record, onto stdout, or into a directory. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "base/text.h"
#include "ops/ops.h"
#include "record/limits.h"
#include "tool/output.h"

#define INLINE_LIMIT (16 << 20)
#define MOST_DROPPED 1000
#define BLOCK_SIZE 4096

static int own_umask;

struct fetching {
	struct sbx_path_work work;
	const struct sbx_get_flags *flags;
	const char *directory;
	size_t room; /* what is left of the record */
	/* All matches of a pattern share these, since the guest chooses their number. */
	long long size_left;
	int drops_left;
};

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

static int
get_raw(const struct sbx *box, const char *path, struct error *err)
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
	struct fetching *fetching;
	struct tree_sink unpacking; /* the unpacker's own functions */
	jv dropped;
};

static void
report_dropped(struct tree_unpacker *unpacker, const char *path, const char *why)
{
	struct download *download = (struct download *)unpacker;

	if (download->fetching->drops_left == 0)
		return;
	download->fetching->drops_left--;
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
check_interrupt(struct error *err)
{
	return interrupt_pending() ? fail_for_now(err, "interrupted", "the copy was interrupted")
	                           : 0;
}

static int
unpack_until_interrupt(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	return check_interrupt(err) < 0
	    ? -1
	    : ((struct download *)sink)->unpacking.data(sink, bytes, len, err);
}

/* A signal handler can undo only the main thread's work, so the threads of -j stop themselves. */
static int
unpack(struct download *download, const struct sbx *box, const char *path, struct error *err)
{
	struct tree_unpacker *unpacker = &download->unpacker;

	download->unpacking = unpacker->sink;
	unpacker->sink.data = unpack_until_interrupt;
	if (tool_jobs)
		interrupt_defer();
	else
		interrupt_undo_with(abandon, unpacker);

	int status = box_get(box, path, TREE_ANY_DEPTH, &unpacker->sink, err);

	status = tree_unpack_end(unpacker, status, err);
	if (tool_jobs)
		interrupt_allow();
	else
		interrupt_undo_with(NULL, NULL);
	return status;
}

/* Makes the directories that lead to a name which the guest chose, and follows no link. */
static int
make_parents(struct fetching *fetching, int directory, const char *name)
{
	FD_AUTO int parent = -1;

	for (const char *end; (end = strchr(name, '/')); name = end + 1) {
		AUTO_FREE char *part = xformat("%.*s", (int)(end - name), name);

		if (mkdirat(directory, part, 0777) == 0)
			fetching->size_left -= BLOCK_SIZE;
		else if (errno != EEXIST)
			return -1;
		directory = tree_open_beneath(directory, part, O_PATH | O_DIRECTORY);
		fd_close(&parent);
		if ((parent = directory) < 0)
			return -1;
	}
	return 0;
}

static int
get_to(
    struct fetching *fetching, const struct sbx *box, const char *path, jv *item, struct error *err)
{
	const char *directory = fetching->directory, *matched = fetching->work.matched;
	AUTO_FREE char *name = matched ? sbx_plain_path(matched) : sbx_copy_name(path),
	               *copy = sbx_join(directory, name);
	FD_AUTO int fd = make_directories(AT_FDCWD, directory, 0777) < 0
	    ? -1
	    : open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot make the directory '%.800s'", directory);
	if (fetching->size_left > 0 && make_parents(fetching, fd, name) < 0)
		return fail_errno(err, "cannot write '%.800s'", copy);
	if (fetching->size_left <= 0)
		return fail(err, "too_large",
		    "earlier matches left '%.800s' no room; see --max-size", path);

	struct download download = { tree_unpacker(fd, name), fetching, .dropped = jv_null() };

	download.unpacker.dropped = report_dropped;
	download.unpacker.keep_times = true;
	download.unpacker.size_limit = fetching->size_left;
	download.unpacker.umask = own_umask;

	int status = unpack(&download, box, path, err);

	fetching->size_left -= download.unpacker.size + download.unpacker.entries * BLOCK_SIZE;
	json_set(item, "size", json_count(download.unpacker.size));
	json_set(item, "to", status == 0 ? json_text(copy) : jv_null());
	json_set(item, "dropped", download.dropped);
	return status;
}

static int
get(struct sbx_path_work *work, const struct sbx *box, const char *path, jv *item,
    struct error *err)
{
	struct fetching *fetching = (struct fetching *)work;

	if (work->is_first) {
		fetching->size_left = fetching->flags->max_size;
		fetching->drops_left = MOST_DROPPED;
	}
	if (check_interrupt(err) < 0)
		return -1;
	if (fetching->directory)
		return get_to(fetching, box, path, item, err);
	return fetching->flags->raw ? get_raw(box, path, err)
	                            : sbx_get_inline(box, path, item, &fetching->room, err);
}

/* The umask can be read only by changing it, which would disturb other threads. */
void
sbx_get_start(void)
{
	own_umask = (int)umask(0777);
	umask(own_umask);
}

int
sbx_get(const struct sbx *box, jv *record, const struct sbx_get_flags *flags, struct error *err)
{
	JSON_AUTO jv rest = jv_copy(*record);
	AUTO_FREE char *number = xformat("%lld", tool_record_number),
	               *numbered = flags->to && tool_jobs ? sbx_join(flags->to, number) : NULL;
	struct fetching fetching = { { "fetched", NULL, get, .expands = true,
		                         .optional = flags->optional },
		flags, numbered ? numbered : flags->to, RECORD_LIMIT - (4 << 20) };

	/* The next tool must be able to read the record. */
	json_delete(&rest, "fetched");
	if (!flags->to && tool_prints_records())
		fetching.room = record_room(rest, fetching.room);
	return sbx_each_path_in(box, record, &flags->patterns, &fetching.work, err);
}
