#include "eval/reply.h"

#include <string.h>
#include <sys/wait.h>

#include "base/os.h"
#include "eval/protocol.h"
#include "sandbox/client.h"
#include "wire/wire.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define LARGEST_FIGURE (1LL << 53) /* JSON holds no larger whole number exactly. */

static int
malformed(struct error *err, const char *what)
{
	return fail(err, "protocol_error", "the sandbox's interpreter sent %s", what);
}

static void
end_image(struct eval_reply *reply)
{
	struct buf *image = &reply->image;

	if (reply->skips_image || image->len < strlen(PNG_SIGNATURE) ||
	    memcmp(image->data, PNG_SIGNATURE, strlen(PNG_SIGNATURE)) != 0) {
		reply->images_dropped = true;
		buf_release(image);
	} else {
		reply->image_bytes += image->len;
		reply->images[reply->image_count++] = *image;
		*image = (struct buf){ 0 };
	}
	reply->skips_image = false;
}

static void
take_image(struct eval_reply *reply, const char *bytes, size_t len)
{
	reply->skips_image |= reply->image_count == EVAL_IMAGE_LIMIT ||
	    reply->image_bytes + reply->image.len + len > EVAL_IMAGE_BYTES_LIMIT;
	if (!len)
		end_image(reply);
	else if (!reply->skips_image)
		buf_add(&reply->image, bytes, len);
}

/* Returns the field's number, or -1 if it is missing or out of range. */
static long long
number_up_to(const struct buf *fields, const char *key, long long most)
{
	long long number = fields_get(fields, key) ? fields_number(fields, key) : -1;

	return number < 0 || number > most ? -1 : number;
}

static int
take_end(struct eval_reply *reply, const char *bytes, size_t len, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };

	buf_add(&fields, bytes, len);

	int status = (int)number_up_to(&fields, "wait_status", 0xffff);
	long long peak = number_up_to(&fields, "peak_bytes", LARGEST_FIGURE);
	struct sbx_outcome *outcome = &reply->outcome;

	if (status < 0 || !(WIFEXITED(status) || WIFSIGNALED(status)))
		return malformed(err, "no valid status");
	*outcome = command_outcome(&(struct wire_header){ .value = status,
	    .detail = fields_number(&fields, "timed_out") ? ENDED_BY_TIMEOUT : ENDED_ITSELF });
	outcome->cpu_ms = number_up_to(&fields, "cpu_ms", LARGEST_FIGURE);
	outcome->has_cpu = outcome->cpu_ms >= 0;
	outcome->peak_bytes = peak < 0 ? 0 : peak;
	reply->state_lost = fields_number(&fields, "state_lost");
	reply->ended = true;
	return 0;
}

static int
take_frame(struct eval_reply *reply, int kind, const char *body, size_t len, struct error *err)
{
	if (!reply->ready) {
		reply->ready = kind == CELL_READY;
		reply->ready_ms = now_ms();
		return reply->ready ? 0 : malformed(err, "a reply before it had the cell");
	}
	switch (kind) {
	case CELL_STDOUT:
		return reply->listen(reply->listener, EVAL_STDOUT, body, len, err);
	case CELL_STDERR:
		return reply->listen(reply->listener, EVAL_STDERR, body, len, err);
	case CELL_VALUE:
		return reply->listen(reply->listener, EVAL_VALUE, body, len, err);
	case CELL_TRACEBACK:
		return reply->listen(reply->listener, EVAL_TRACEBACK, body, len, err);
	case CELL_IMAGE:
		take_image(reply, body, len);
		return 0;
	case CELL_END:
		return take_end(reply, body, len, err);
	default:
		return 0;
	}
}

int
eval_reply_parse(struct eval_reply *reply, struct error *err)
{
	struct frame frame;
	size_t at = 0;

	while (!reply->ended && frames_next(&reply->unread, &at, &frame))
		if (take_frame(reply, frame.kind, frame.body, frame.len, err) < 0)
			return -1;
	if (at)
		buf_drop_front(&reply->unread, at);
	return 0;
}

void
eval_reply_release(struct eval_reply *reply)
{
	while (reply->image_count)
		buf_release(&reply->images[--reply->image_count]);
	buf_release(&reply->unread);
	buf_release(&reply->image);
}
