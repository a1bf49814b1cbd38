/* JSON allows half of a surrogate pair, which a cut string can end in, but libjq refuses it. */
#include <string.h>

#include "json/json.h"

#define ESCAPE_LEN 6 /* of \uXXXX */

enum escape { OTHER, HIGH_HALF, LOW_HALF, CUT_SHORT };

static enum escape
classify(const char *at, const char *end)
{
	static const char hex[] = "0123456789abcdefABCDEF";
	static const char *const allowed[] = { "\\", "u", "dD", hex + 8, hex, hex };

	for (int i = 0; i < ESCAPE_LEN; i++) {
		if (at + i == end)
			return CUT_SHORT;
		if (!at[i] || !strchr(allowed[i], at[i]))
			return OTHER;
	}
	return strchr("89abAB", at[3]) ? HIGH_HALF : LOW_HALF;
}

size_t
json_mend_surrogates(char *text, size_t len, bool more)
{
	const char *end = text + len;

	for (char *at = text; at < end && (at = memchr(at, '\\', end - at));) {
		if (at + 1 < end && at[1] != 'u') {
			at += 2;
			continue;
		}

		enum escape first = classify(at, end);
		enum escape second = first == HIGH_HALF ? classify(at + ESCAPE_LEN, end) : OTHER;

		if (more && (first == CUT_SHORT || second == CUT_SHORT))
			return at - text;
		if (second == LOW_HALF)
			at += ESCAPE_LEN;
		else if (first == HIGH_HALF || first == LOW_HALF)
			memcpy(at + 2, (char[]){ 'f', 'f', 'f', 'd' }, 4);
		at++;
	}
	return len;
}
