#include "llm/window.h"

#include <ctype.h>

#define SMALLEST_WINDOW 1000 /* a lower count is a placeholder, not a window */
#define LONGEST_TOKEN 16     /* in bytes of one word */
#define BYTES_PER_TOKEN 3    /* of code; prose has more */

/* Returns a lower bound.  It counts only words, since a long run of spaces may be one token. */
static double
fewest_tokens(const char *text)
{
	size_t count = 0, run = 0;

	for (; *text; text++) {
		unsigned char byte = *text;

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
	double sent =
	    fewest_tokens(buf_string(&prompt->system)) + fewest_tokens(buf_string(&prompt->user));
	double read = reply->prompt_tokens;

	JSON_EACH (turn, prompt->turns)
		sent += fewest_tokens(json_string(turn.value, "reply")) +
		    fewest_tokens(json_string(turn.value, "feedback"));
	/* A small shortfall proves little, since some gateways do not count cached tokens. */
	if (read < SMALLEST_WINDOW || read >= 0.8 * sent || reply->cached_tokens > read)
		return false;
	return looks_like_window(read) || read < sent / 4;
}

size_t
window_bytes_of_turns(jv turns)
{
	size_t size = 0;

	JSON_EACH (turn, turns)
		size += json_length(json_at(turn.value, "reply")) +
		    json_length(json_at(turn.value, "feedback"));
	return size;
}

size_t
window_bytes(const struct prompt *prompt)
{
	return prompt->system.len + prompt->user.len + window_bytes_of_turns(prompt->turns);
}

bool
window_holds(const struct prompt *prompt, double tokens)
{
	return (double)window_bytes(prompt) <= tokens * BYTES_PER_TOKEN;
}
