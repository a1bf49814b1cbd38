/* Reads the server's frames in bounded memory, whatever they hold. */
#pragma once
#include "sandbox/backend.h"

#define EVAL_IMAGE_LIMIT 100
#define EVAL_IMAGE_BYTES_LIMIT (16 << 20) /* for all of a cell's images together */

enum eval_text { EVAL_STDOUT, EVAL_STDERR, EVAL_VALUE, EVAL_TRACEBACK, EVAL_TEXTS };

/* Set the first two members, and leave the rest zero. */
struct eval_reply {
	/* Receives each piece of text as it arrives.  Returning -1 abandons the cell. */
	int (*listen)(
	    void *listener, enum eval_text, const char *bytes, size_t len, struct error *);
	void *listener;

	bool ready, ended, state_lost;
	long long ready_ms; /* when the cell's turn came, by now_ms() */
	struct sbx_outcome outcome;
	struct buf images[EVAL_IMAGE_LIMIT]; /* Each starts as a PNG does. */
	size_t image_count;
	bool images_dropped;

	struct buf unread, image; /* the frame and the image that have begun to arrive */
	size_t image_bytes;
	bool skips_image;
};

#define EVAL_REPLY_AUTO __attribute__((cleanup(eval_reply_release)))
/* Takes the whole frames out of `unread`.  Whatever follows the last frame is ignored. */
int eval_reply_parse(struct eval_reply *reply, struct error *err);
void eval_reply_release(struct eval_reply *reply);
