#include "wire/frames.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* These numbers are part of the wire. */
enum frame_kind { FRAME_KEYS = 1, FRAME_SIZE = 2, FRAME_END = 3 };
#define HEADER_LEN 3

static void
add_frame(struct buf *frames, int kind, const void *body, size_t len)
{
	const unsigned char header[HEADER_LEN] = { kind, len >> 8, len & 0xff };

	buf_add(frames, header, sizeof header);
	buf_add(frames, body, len);
}

void
frames_add(struct buf *frames, int kind, const char *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += UINT16_MAX)
		add_frame(frames, kind, bytes + at, MIN(len - at, UINT16_MAX));
}

void
frames_add_keys(struct buf *frames, const char *keys, size_t len)
{
	frames_add(frames, FRAME_KEYS, keys, len);
}

void
frames_add_size(struct buf *frames, struct winsize size)
{
	const uint16_t body[] = { htons(size.ws_row), htons(size.ws_col) };

	add_frame(frames, FRAME_SIZE, body, sizeof body);
}

void
frames_add_end(struct buf *frames)
{
	add_frame(frames, FRAME_END, "", 0);
}

static uint16_t
number_at(const char *bytes)
{
	uint16_t number;

	memcpy(&number, bytes, sizeof number);
	return ntohs(number);
}

bool
frames_next(const struct buf *bytes, size_t *at, struct frame *frame)
{
	const char *start = buf_string(bytes) + *at;
	size_t left = bytes->len - *at;

	if (left < HEADER_LEN || left - HEADER_LEN < number_at(start + 1))
		return false;
	*frame = (struct frame){ *start, start + HEADER_LEN, number_at(start + 1) };
	*at += HEADER_LEN + frame->len;
	return true;
}

static void
take_frame(struct frame_reader *reader, int kind, const char *body, size_t len)
{
	if (kind == FRAME_KEYS) {
		buf_add(&reader->keys, body, len);
	} else if (kind == FRAME_SIZE && len >= 4) {
		reader->size = (struct winsize){ number_at(body), number_at(body + 2) };
		reader->resized = true;
	} else if (kind == FRAME_END) {
		reader->ended = true;
	}
}

void
frames_read(struct frame_reader *reader, const char *bytes, size_t len)
{
	struct buf *partial = &reader->partial;
	size_t taken = 0;

	buf_add(partial, bytes, len);
	for (struct frame frame; frames_next(partial, &taken, &frame);)
		take_frame(reader, frame.kind, frame.body, frame.len);
	if (taken)
		buf_drop_front(partial, taken);
}

void
frames_release(struct frame_reader *reader)
{
	buf_release(&reader->keys);
	buf_release(&reader->partial);
}
