/*
 * Follows the modes that a guest's output sets in the user's terminal, such as the alternate screen
 * and a hidden cursor.  A program that is killed cannot put them back, so we do.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Start from { 0 }. */
struct screen {
	bool has_seen_codes;
	unsigned changed; /* a bit for each mode that is not as usual */
	/* These describe the escape sequence that is being read. */
	enum { IN_TEXT, AFTER_ESCAPE, AFTER_BRACKET, IN_MODES } place;
	unsigned named, number;
};

void screen_follow(struct screen *screen, const char *output, size_t len);

#define SCREEN_CODES_SIZE 256
/* These write the codes that undo the changes, or make them again.  Safe in a signal handler. */
size_t screen_undo(const struct screen *screen, char codes[SCREEN_CODES_SIZE]);
size_t screen_redo(const struct screen *screen, char codes[SCREEN_CODES_SIZE]);
