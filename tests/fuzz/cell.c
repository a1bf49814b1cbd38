/* An interpreter's reply: it stays within its limits, and means the same however it is split. */
#include <string.h>
#include <sys/param.h>

#include "eval/reply.h"
#include "fuzz.h"

static int
keep(void *heard, enum eval_text kind, const char *bytes, size_t len, struct error *err)
{
	(void)err;
	buf_format(heard, "%d", kind);
	buf_add(heard, bytes, len);
	return 0;
}

static void
read_in_pieces(const uint8_t *data, size_t size, size_t piece, struct buf *heard)
{
	EVAL_REPLY_AUTO struct eval_reply reply = { keep, heard };
	struct error err;
	int status = 0;

	for (size_t at = 0; at < size && status == 0; at += piece) {
		buf_add(&reply.unread, data + at, MIN(piece, size - at));
		status = eval_reply_parse(&reply, &err);
	}
	REQUIRE(reply.image_count <= EVAL_IMAGE_LIMIT);
	REQUIRE(reply.outcome.exit_code >= 0 && reply.outcome.exit_code <= 255);
	REQUIRE(
	    reply.outcome.peak_bytes >= 0 && (!reply.outcome.has_cpu || reply.outcome.cpu_ms >= 0));
	for (size_t i = 0; i < reply.image_count; i++) {
		REQUIRE(memcmp(reply.images[i].data, "\x89PNG", 4) == 0);
		buf_add(heard, reply.images[i].data, reply.images[i].len);
	}
	buf_format(heard, "%d %d %d", status, reply.ended, reply.outcome.exit_code);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BUF_AUTO struct buf whole = { 0 }, split = { 0 };

	if (size < 2)
		return 0;
	read_in_pieces(data + 1, size - 1, size, &whole);
	read_in_pieces(data + 1, size - 1, data[0] + 1, &split);
	REQUIRE(whole.len == split.len && memcmp(whole.data, split.data, whole.len) == 0);
	return 0;
}
