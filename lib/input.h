/* A stream of JSON values, each handed over as soon as it is complete. */
#pragma once
#include "json.h"

#define RECORD_LIMIT (64 << 20)
#define NESTING_LIMIT 256

/* Start from { .fd = FD }. */
struct input {
	int fd;
	jv_parser *parser;
	struct buf bytes; /* read so far; the first `fed` went to the parser */
	size_t fed;
	size_t size; /* of the value under way; 0 between values */
	long long line;
	bool ended;
};

#define INPUT_AUTO __attribute__((cleanup(input_release)))
/* Gives 1 and a value, 0 at the end, or -1, after which the stream cannot go on. */
int input_next(struct input *input, jv *value, struct error *err);
/* How much of a file has been handed over; 0 for a pipe. */
double input_fraction(const struct input *input);
void input_release(struct input *input);
