/* A stream of JSON values, each handed over as soon as it is complete. */
#pragma once
#include "record/limits.h"

/* Start from { .fd = FD }. */
struct input {
	int fd;
	jv_parser *parser;
	struct buf bytes; /* read so far; the first `fed` went to the parser */
	size_t fed;
	struct record_scan scan; /* of the value under way */
	long long line;
	bool ended;
	bool broken; /* set when a failure leaves no way to find the next value */
};

#define INPUT_AUTO __attribute__((cleanup(input_release)))
/*
 * Returns 1 and a value, 0 at the end, or -1.  After a failure, *value is what
 * record_scan_salvage() returns.  Reading can continue only if the failure was a record that is too
 * large.
 */
int input_next(struct input *input, jv *value, struct error *err);
/* Returns the fraction of the file that has been handed over, or 0 for a pipe. */
double input_fraction(const struct input *input);
void input_release(struct input *input);
