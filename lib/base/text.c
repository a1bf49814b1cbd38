#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <resolv.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <unistr.h>

#include "base/os.h"

const char *say_name;

size_t
text_valid_len(const char *bytes, size_t len)
{
	const uint8_t *bad = len ? u8_check((const uint8_t *)bytes, len) : NULL;

	return bad ? (size_t)((const char *)bad - bytes) : len;
}

static bool
is_control(ucs4_t c)
{
	return (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0);
}

static void
recode(struct buf *out, const char *bytes, size_t len, bool escape)
{
	for (size_t at = 0, size; at < len; at += size) {
		ucs4_t c;

		size = u8_mbtouc(&c, (const uint8_t *)bytes + at, len - at);
		if (c == 0xfffd)
			buf_add_string(out, "\xef\xbf\xbd");
		else if (escape && is_control(c))
			buf_format(out, "\\u%04x", c);
		else
			buf_add(out, bytes + at, size);
	}
}

void
text_repair(struct buf *out, const char *bytes, size_t len)
{
	recode(out, bytes, len, false);
}

void
text_escape(struct buf *out, const char *bytes, size_t len)
{
	recode(out, bytes, len, true);
}

static bool
continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

void
text_join_ends(
    struct buf *out, const struct buf *head, const struct buf *tail, size_t total, size_t limit)
{
	const size_t note_room = limit >= 256 ? 64 : 0;
	size_t front = MIN((limit - note_room) / 2, head->len);
	size_t back = MIN(limit - note_room - front, tail->len);
	const char *end = buf_string(tail) + tail->len;

	for (int i = 0; i < 3 && front > 0 && continues_character(head->data[front]); i++)
		front--;
	for (int i = 0; i < 3 && back > 0 && continues_character(*(end - back)); i++)
		back--;
	buf_add(out, head->data, front);
	if (note_room)
		buf_format(out, "\n[... %zu bytes omitted ...]\n", total - front - back);
	buf_add(out, end - back, back);
}

void
text_clip(struct buf *out, const char *bytes, size_t len, size_t limit)
{
	const struct buf whole = { (char *)bytes, len, len };

	if (len <= limit)
		buf_add(out, bytes, len);
	else
		text_join_ends(out, &whole, &whole, len, limit);
}

int
text_as_typed(struct buf *out, const struct buf *bytes)
{
	const char *at = buf_string(bytes);

	if (text_valid_len(at, strlen(at)) != bytes->len)
		return -1;
	for (at += text_starts(at, TEXT_BOM) ? 3 : 0; *at; at += *at == '\r') {
		size_t len = strcspn(at, "\r");

		buf_add(out, at, len);
		at += len;
		buf_add(out, "\n", *at && at[1] != '\n');
	}
	return 0;
}

char *
text_trim(const char *bytes, size_t len)
{
	for (; len > 0 && isspace((unsigned char)*bytes); bytes++)
		len--;
	while (len > 0 && isspace((unsigned char)bytes[len - 1]))
		len--;
	return xformat("%.*s", (int)len, len ? bytes : "");
}

bool
text_is_blank(const char *string)
{
	return !string[strspn(string, " \t\r\n")];
}

bool
text_starts(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool
text_mentions(const char *text, const char *const *phrases)
{
	while (*phrases && !strcasestr(text, *phrases))
		phrases++;
	return *phrases;
}

/* Decodes one byte, and returns the length of its encoded form. */
typedef size_t byte_reader(const char *at, char *byte);

static size_t
read_plain(const char *at, char *byte)
{
	*byte = *at;
	return 1;
}

static bool
read_hex(const char *at, char *byte)
{
	if (!isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
		return false;
	*byte = (char)strtol((char[]){ at[0], at[1], '\0' }, NULL, 16);
	return true;
}

static size_t
read_url(const char *at, char *byte)
{
	return *at == '%' && read_hex(at + 1, byte) ? 3 : read_plain(at, byte);
}

void
text_decode_url(struct buf *out, const char *string)
{
	for (char byte; *string; buf_add(out, &byte, 1))
		string += read_url(string, &byte);
}

static size_t
read_json(const char *at, char *byte)
{
	if (*at == '\\' && at[1] && strchr("\"/\\", at[1]))
		return 1 + read_plain(at + 1, byte);
	return text_starts(at, "\\u00") && read_hex(at + 4, byte) ? 6 : read_plain(at, byte);
}

/* Searches a decoded copy, and rewrites the text in place.  The text can only get shorter. */
static void
hide_spelling(struct buf *text, const char *secret, byte_reader *read_byte)
{
	const size_t len = strlen(secret);
	const char *from = text->data, *end = from + text->len;
	AUTO_FREE char *decoded = xrealloc(NULL, text->len);
	char *to = text->data, byte;
	size_t count = 0, done = 0;

	for (const char *at = from; at < end; count++)
		at += read_byte(at, &decoded[count]);
	for (const char *hit; (hit = memmem(decoded + done, count - done, secret, len));) {
		const char *kept = from;

		for (; decoded + done < hit; done++)
			from += read_byte(from, &byte);
		memmove(to, kept, from - kept);
		to += from - kept;
		for (; decoded + done < hit + len; done++)
			from += read_byte(from, &byte);
		to = mempcpy(to, "***", 3);
	}
	memmove(to, from, end - from);
	buf_resize(text, to - text->data + (end - from));
}

void
text_hide(struct buf *text, const char *secret)
{
	if (!secret || strlen(secret) < 8 || !text->len)
		return;
	hide_spelling(text, secret, read_plain);
	if (memchr(text->data, '%', text->len))
		hide_spelling(text, secret, read_url);
	if (memchr(text->data, '\\', text->len))
		hide_spelling(text, secret, read_json);
}

void
text_add_shell_word(struct buf *out, const char *string)
{
	buf_add_string(out, " '");
	for (; *string; string++)
		buf_add(out, *string == '\'' ? "'\\''" : string, *string == '\'' ? 4 : 1);
	buf_add_string(out, "'");
}

void
base64_encode(struct buf *out, const char *bytes, size_t len)
{
	size_t room = len / 3 * 4 + 5;
	int made = b64_ntop((const unsigned char *)bytes, len, buf_reserve(out, room), room);

	buf_resize(out, out->len + made);
}

int
base64_decode(struct buf *out, const char *string)
{
	size_t room = strlen(string) + 1;
	int made = b64_pton(string, (unsigned char *)buf_reserve(out, room), room);

	buf_resize(out, out->len + MAX(made, 0));
	return made < 0 ? -1 : 0;
}

static const char *
speaker(void)
{
	return say_name ? say_name : program_invocation_short_name;
}

void
say_progress(const char *words)
{
	static atomic_bool shown;
	bool borrowed = getenv(UNDER_PROGRESS),
	     drawing = *words && !borrowed && isatty(STDERR_FILENO);

	if (atomic_exchange(&shown, drawing) || drawing ||
	    (borrowed && !*words && isatty(STDERR_FILENO)))
		dprintf(STDERR_FILENO, "\r%s%s%s\033[K", drawing ? speaker() : "",
		    drawing ? ": " : "", drawing ? words : "");
}

void
say(const char *format, ...)
{
	BUF_AUTO struct buf line = { 0 };
	char words[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(words, sizeof words, format, args);
	va_end(args);
	for (char *newline = words; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	say_progress("");
	buf_format(&line, "%s: ", speaker());
	text_escape(&line, words, strlen(words));
	buf_add_string(&line, "\n");
	write_all(STDERR_FILENO, line.data, line.len);
}
