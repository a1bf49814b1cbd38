/* Bytes as text: validity, cutting, and safe display. */
#pragma once
#include "base/buf.h"

#define TEXT_BOM "\xef\xbb\xbf"

/* The length of the longest prefix that is valid UTF-8. */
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
/* The same, for a text that is all at hand. */
void text_clip(struct buf *out, const char *bytes, size_t len, size_t limit);
/* Appends a file's text without a byte order mark, and with CRLF as LF.  Fails unless it is UTF-8.
 */
int text_as_typed(struct buf *out, const struct buf *bytes);
/* A copy without the blanks at either end, for the caller to free. */
char *text_trim(const char *bytes, size_t len);
bool text_is_blank(const char *string);
bool text_starts(const char *string, const char *prefix);
/* Whether it holds any of the phrases, in either case. */
#define MENTIONS(text, ...) text_mentions(text, (const char *[]){ __VA_ARGS__, NULL })
bool text_mentions(const char *text, const char *const *phrases);
/*
 * Replaces the secret with "***" wherever it occurs, also percent-encoded or with JSON's escapes.
 * Call it before cutting the text, since half a secret is not found.  NULL is no secret, and nor
 * is a stand-in of under eight bytes, such as "none", which would blot out ordinary words.
 */
void text_hide(struct buf *text, const char *secret);
/* Appends the string with each %XX as its byte. */
void text_decode_url(struct buf *out, const char *string);
/* Appends a blank, and the string as one word in which a shell expands nothing. */
void text_add_shell_word(struct buf *out, const char *string);

void base64_encode(struct buf *out, const char *bytes, size_t len);
int base64_decode(struct buf *out, const char *string);

/* One line for people, on stderr, after the tool's name.  Any text is safe in it. */
void say(const char *format, ...) PRINTF_LIKE(1);
extern const char *say_name;
/* A line that the next one overwrites, shown only on a terminal.  "" clears it. */
void say_progress(const char *words);
/* A variable that is set if that line is our parent's.  We then only clear it. */
#define UNDER_PROGRESS "SBX_UNDER_PROGRESS"
