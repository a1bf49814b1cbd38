/*
 * Sends a tree as frames on a socket.  Both ends are on one machine, so numbers are in its byte
 * order.  The format is part of the wire and never changes; see sbx-wire(7).
 */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/os.h"
#include "tree/tree.h"

enum { FRAME_ENTRY = 1, FRAME_DATA, FRAME_END };

struct frame {
	uint32_t kind, len;
};

/* The path and the link's target follow this, each ending in a NUL. */
struct packed_entry {
	int32_t type, mode;
	int64_t size, mtime_ns, ctime_ns;
};

static _Thread_local long long credit_ms = LLONG_MAX / 2;

static int
stalled_or_gone(struct error *err)
{
	return errno == EAGAIN
	    ? fail(err, "sandbox_unresponsive", "the transfer stalled inside the sandbox")
	    : fail(err, "transfer_broken", "the transfer broke off inside the sandbox");
}

void
tree_limit_waiting(long long ms)
{
	credit_ms = ms;
}

static int
charge_wait(long long since, size_t moved)
{
	credit_ms += 1 + (long long)moved / 1000 - (now_ms() - since);
	errno = EAGAIN;
	return credit_ms < 0 ? -1 : 0;
}

static int
send_frame(int fd, uint32_t kind, const char *bytes, size_t len)
{
	const struct frame frame = { kind, len };
	long long start = now_ms();

	if (write_all(fd, &frame, sizeof frame) < 0 || write_all(fd, bytes, len) < 0)
		return -1;
	return charge_wait(start, len);
}

int
tree_encode_flush(struct tree_encoder *encoder, struct error *err)
{
	struct buf *held = encoder->held;
	long long start = now_ms();

	encoder->broken =
	    write_all(encoder->fd, held->data, held->len) < 0 || charge_wait(start, held->len) < 0;
	buf_resize(held, 0);
	return encoder->broken ? stalled_or_gone(err) : 0;
}

static int
encode(struct tree_sink *sink, uint32_t kind, const char *bytes, size_t len, struct error *err)
{
	struct tree_encoder *encoder = (struct tree_encoder *)sink;

	if (encoder->held) {
		credit_ms++;
		buf_add(encoder->held, &(struct frame){ kind, len }, sizeof(struct frame));
		buf_add(encoder->held, bytes, len);
		return encoder->held->len < CHUNK ? 0 : tree_encode_flush(encoder, err);
	}
	encoder->broken = send_frame(encoder->fd, kind, bytes, len) < 0;
	return encoder->broken ? stalled_or_gone(err) : 0;
}

static int
encode_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	const struct packed_entry packed = { entry->type, entry->mode, entry->size, entry->mtime_ns,
		entry->ctime_ns };
	BUF_AUTO struct buf body = { 0 };

	buf_add(&body, &packed, sizeof packed);
	buf_add(&body, entry->path, strlen(entry->path) + 1);
	buf_add(&body, entry->target, strlen(entry->target) + 1);
	return encode(sink, FRAME_ENTRY, body.data, body.len, err);
}

static int
encode_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	for (; len > CHUNK; bytes += CHUNK, len -= CHUNK)
		if (encode(sink, FRAME_DATA, bytes, CHUNK, err) < 0)
			return -1;
	return encode(sink, FRAME_DATA, bytes, len, err);
}

struct tree_encoder
tree_encoder(int fd, bool with_data)
{
	return (struct tree_encoder){ { encode_entry, with_data ? encode_data : NULL }, fd, false };
}

int
tree_encode_end(int fd, const struct error *failure)
{
	BUF_AUTO struct buf body = { 0 };

	if (failure)
		buf_format(&body, "%s %s", failure->code, failure->message);
	return send_frame(fd, FRAME_END, body.data, body.len);
}

/* Reads ahead, which is safe because nothing follows a stream's end. */
struct reader {
	int fd;
	struct buf bytes;
	size_t used;
};

static int
read_exactly(struct reader *reader, void *into, size_t len, struct error *err)
{
	while (reader->bytes.len - reader->used < len) {
		long long start = now_ms();

		buf_drop_front(&reader->bytes, reader->used);
		reader->used = 0;
		errno = 0;

		ssize_t got = read_some(reader->fd, &reader->bytes);

		if (got <= 0 || charge_wait(start, got) < 0)
			return stalled_or_gone(err);
	}
	memcpy(into, buf_string(&reader->bytes) + reader->used, len);
	reader->used += len;
	return 0;
}

static int
malformed(struct error *err)
{
	return fail(err, "protocol_error", "the sandbox sent a malformed file stream");
}

static bool
unpack_entry(const struct buf *body, bool root, struct tree_entry *entry)
{
	struct packed_entry packed;

	if (body->len < sizeof packed + 2)
		return false;
	memcpy(&packed, body->data, sizeof packed);

	const char *path = body->data + sizeof packed, *end = body->data + body->len;
	const char *target = path + strlen(path) + 1;

	if (target >= end || target + strlen(target) + 1 != end || strlen(path) >= PATH_MAX)
		return false;
	*entry = (struct tree_entry){ path, packed.type, packed.mode, packed.size, packed.mtime_ns,
		packed.ctime_ns, target };
	return (root ? !*path : tree_stays_beneath(path)) && packed.type >= TREE_FILE &&
	    packed.type <= TREE_SPECIAL && packed.size >= 0 && packed.mode >= TREE_ANY_MODE &&
	    packed.mode <= 07777;
}

/* The other side is not trusted, so it may report only errors about a path. */
static int
unpack_failure(const char *body, struct error *err)
{
	size_t len = strcspn(body, " ");
	AUTO_FREE char *code = xformat("%.*s", (int)len, body);

	error_set(err, code, "%s", body + len + (body[len] == ' '));
	return error_is_about_path(err) ? -1 : fail(err, "io_error", "%s", err->message);
}

static int
decode(struct reader *reader, struct tree_sink *sink, struct error *err)
{
	BUF_AUTO struct buf body = { 0 };
	bool root = true, more = true, in_file = false;
	struct tree_entry entry;
	struct frame frame;
	int wish = 0;

	while (wish >= 0) {
		if (read_exactly(reader, &frame, sizeof frame, err) < 0)
			return -1;
		if (frame.len > CHUNK)
			return malformed(err);
		buf_resize(&body, 0);
		if (read_exactly(reader, buf_reserve(&body, frame.len), frame.len, err) < 0)
			return -1;
		buf_resize(&body, frame.len);

		if (frame.kind == FRAME_END && body.len)
			return unpack_failure(body.data, err);
		if (frame.kind == FRAME_END)
			return in_file || (root && sink) ? malformed(err) : 0;
		if (frame.kind == FRAME_DATA && in_file) {
			in_file = body.len > 0;
			if (wish != TREE_SKIP)
				wish = sink->data(sink, body.data, body.len, err);
		} else if (frame.kind == FRAME_ENTRY && sink && more && !in_file &&
		    unpack_entry(&body, root, &entry)) {
			more = !root || entry.type == TREE_DIRECTORY;
			root = false;
			in_file = entry.type == TREE_FILE && sink->data;
			wish = sink->entry(sink, &entry, err);
		} else {
			return malformed(err);
		}
	}
	return -1;
}

int
tree_decode(int fd, struct tree_sink *sink, struct error *err)
{
	struct reader reader = { fd };
	int status = decode(&reader, sink, err);

	buf_release(&reader.bytes);
	return status;
}
