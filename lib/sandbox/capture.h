/* Keeps the head and the tail of a stream of any length, in bounded memory. */
#pragma once
#include "json/json.h"

/* Start from { .limit = BYTES }. */
struct capture {
	size_t limit, total;
	struct buf head, tail;
};

void capture_add(struct capture *capture, const char *bytes, size_t len);
/* Lowers both streams' limit until they fit in the record.  Returns whether it was lowered. */
bool capture_fit(struct capture streams[2], jv record);
/* Sets NAME, NAME_bytes, and NAME_base64 if the text is not the exact bytes. */
void capture_store(const struct capture *capture, jv *result, const char *name);
void capture_release(struct capture *capture);
