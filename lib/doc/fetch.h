/* Gets several URLs at once, through libcurl's multi interface.  No redirect is followed. */
#pragma once
#include "base/buf.h"

#define FETCH_AT_ONCE 6

struct fetch {
	const char *url;
	size_t limit;
	long status; /* 0 if no whole answer came */
	struct buf body, type, location, failure;
};

/* Runs up to FETCH_AT_ONCE fetches, and returns when all have ended. */
void fetch_all(struct fetch *fetches, int count, long long deadline);
void fetch_release(struct fetch *fetch);
