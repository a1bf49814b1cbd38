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
	bool broken; /* by a failure after which no further value can be found */
};

#define INPUT_AUTO __attribute__((cleanup(input_release)))
/*
 * Returns 1 and a value, or 0 at the end.  After a failure, *value is record_scan_salvage()'s.
 * The stream then goes on after a record that was too large, and otherwise ends.
 */
int input_next(struct input *input, jv *value, struct error *err);
/* How much of a file has been handed over; 0 for a pipe. */
double input_fraction(const struct input *input);
void input_release(struct input *input);
