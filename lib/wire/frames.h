/*
 * The messages on a stream, such as a terminal's.  A frame is a kind in one byte, a length in two,
 * and a body.  Numbers are big-endian, because the stream may lead to another machine.
 */
#pragma once
#include <sys/ioctl.h>

#include "base/buf.h"

struct frame {
	int kind;
	const char *body;
	size_t len;
};

/* Appends as many frames of this kind as the bytes need. */
void frames_add(struct buf *frames, int kind, const char *bytes, size_t len);
/* Finds the frame at *at, and moves past it.  Returns false if it is not all there yet. */
bool frames_next(const struct buf *bytes, size_t *at, struct frame *frame);

/* The rest is for terminals. */
void frames_add_keys(struct buf *frames, const char *keys, size_t len);
void frames_add_size(struct buf *frames, struct winsize size);
/* Says that no more keys will come. */
void frames_add_end(struct buf *frames);

/* What the frames have said so far.  Start from { 0 }.  The caller takes from keys and resized. */
struct frame_reader {
	struct buf keys;
	struct winsize size;
	bool resized, ended;
	struct buf partial; /* the start of a frame */
};

/* Takes the next bytes of the stream, however they are split.  Unknown frames are skipped. */
void frames_read(struct frame_reader *reader, const char *bytes, size_t len);
void frames_release(struct frame_reader *reader);
