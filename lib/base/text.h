/* Bytes as text: validity, cutting, and safe display. */
#pragma once
#include "base/buf.h"

#define TEXT_BOM "\xef\xbb\xbf"

/* Returns the length of the longest prefix that is valid UTF-8. */
size_t text_valid_len(const char *bytes, size_t len);
/* Appends bytes with U+FFFD for each invalid sequence. */
void text_repair(struct buf *out, const char *bytes, size_t len);
/* The same, with control characters other than tab and newline as \uXXXX. */
void text_escape(struct buf *out, const char *bytes, size_t len);
/*
 * Appends at most limit bytes of a text of total bytes: the start of head, a note of what is
 * missing, and the end of tail.  Both cuts fall between characters.
 */
void text_join_ends(
    struct buf *out, const struct buf *head, const struct buf *tail, size_t total, size_t limit);
/* The same, for a text that is wholly in memory. */
void text_clip(struct buf *out, const char *bytes, size_t len, size_t limit);
/* Appends a file's text with CRLF as LF and no byte order mark.  Fails unless it is UTF-8. */
int text_as_typed(struct buf *out, const struct buf *bytes);
/* Returns a copy without the white space at either end.  The caller frees it. */
char *text_trim(const char *bytes, size_t len);
bool text_is_blank(const char *string);
bool text_starts(const char *string, const char *prefix);
/* Whether the text contains any of the phrases, ignoring case. */
#define MENTIONS(text, ...) text_mentions(text, (const char *[]){ __VA_ARGS__, NULL })
bool text_mentions(const char *text, const char *const *phrases);
/*
 * Replaces the secret with "***" wherever it occurs, even if it is percent-encoded or JSON-escaped.
 * Call this before cutting the text, since half a secret is not found.  It ignores NULL, and
 * secrets under eight bytes, because a placeholder such as "none" would hide ordinary words.
 */
void text_hide(struct buf *text, const char *secret);
/* Appends the string with each %XX as its byte. */
void text_decode_url(struct buf *out, const char *string);
/* Appends a space, and then the string quoted as one shell word. */
void text_add_shell_word(struct buf *out, const char *string);

void base64_encode(struct buf *out, const char *bytes, size_t len);
int base64_decode(struct buf *out, const char *string);

/* Prints one line on stderr, after the tool's name.  Control characters are escaped. */
void say(const char *format, ...) PRINTF_LIKE(1);
extern const char *say_name;
/* On a terminal, shows a progress line that the next one overwrites.  "" clears it. */
void say_progress(const char *words);
/* This variable is set if our parent draws the progress line.  We then only clear the line. */
#define UNDER_PROGRESS "SBX_UNDER_PROGRESS"
