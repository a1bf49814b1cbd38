#include "llm/window.h"

#include <ctype.h>

#define SMALLEST_WINDOW 1000 /* a lower count is a placeholder, not a window */
#define LONGEST_TOKEN 16     /* in bytes of one word */
#define BYTES_PER_TOKEN 3    /* of code; prose has more */

/* Returns a lower bound.  It counts only words, since a long run of spaces may be one token. */
static double
fewest_tokens(const struct buf *text)
{
	size_t count = 0, run = 0;

	for (size_t i = 0; i < text->len; i++) {
		unsigned char byte = text->data[i];

		run = isalnum(byte) || byte >= 0x80 ? run + 1 : 0;
		count += run % LONGEST_TOKEN == 1;
	}
	return (double)count;
}

/* Windows are multiples of 512, and a server keeps a few tokens more or less than that. */
static bool
looks_like_window(double tokens)
{
	return ((long long)tokens + 8) % 512 <= 16;
}

bool
window_was_passed(const struct prompt *prompt, const struct reply *reply)
{
	double sent = fewest_tokens(&prompt->system) + fewest_tokens(&prompt->user);
	double read = reply->prompt_tokens;

	/* A small shortfall proves little, since some gateways do not count cached tokens. */
	if (read < SMALLEST_WINDOW || read >= 0.8 * sent || reply->cached_tokens > read)
		return false;
	return looks_like_window(read) || read < sent / 4;
}

bool
window_holds(const struct prompt *prompt, double tokens)
{
	return (double)(prompt->system.len + prompt->user.len) <= tokens * BYTES_PER_TOKEN;
}
