#include "base/buf.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *
xrealloc(void *old, size_t size)
{
	void *grown = realloc(old, size ? size : 1);

	if (!grown)
		errx(STATUS_FAILED, "out of memory");
	return grown;
}

__attribute__((format(printf, 2, 0))) static size_t
xvasprintf(char **string, const char *format, va_list args)
{
	int len = vasprintf(string, format, args);

	if (len < 0)
		errx(STATUS_FAILED, "out of memory");
	return len;
}

char *
xformat(const char *format, ...)
{
	char *string;
	va_list args;

	va_start(args, format);
	xvasprintf(&string, format, args);
	va_end(args);
	return string;
}

void
free_pointer(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}

char *
buf_reserve(struct buf *buf, size_t len)
{
	if (!buf->data || buf->room - buf->len <= len) {
		buf->room = buf->len + buf->len / 2 + len + 64;
		buf->data = xrealloc(buf->data, buf->room);
	}
	return buf->data + buf->len;
}

void
buf_resize(struct buf *buf, size_t len)
{
	buf->len = len;
	if (buf->data)
		buf->data[len] = '\0';
}

void
buf_add(struct buf *buf, const void *bytes, size_t len)
{
	char *end = buf_reserve(buf, len);

	if (len)
		memcpy(end, bytes, len);
	buf_resize(buf, buf->len + len);
}

void
buf_add_string(struct buf *buf, const char *string)
{
	buf_add(buf, string, strlen(string));
}

void
buf_format(struct buf *buf, const char *format, ...)
{
	char *string;
	va_list args;

	va_start(args, format);
	size_t len = xvasprintf(&string, format, args);
	va_end(args);
	buf_add(buf, string, len);
	free(string);
}

void
buf_drop_front(struct buf *buf, size_t len)
{
	if (len)
		memmove(buf->data, buf->data + len, buf->len - len);
	buf_resize(buf, buf->len - len);
}

const char *
buf_string(const struct buf *buf)
{
	return buf->len ? buf->data : "";
}

void
buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void
strvec_add(struct strvec *words, const char *word)
{
	/* The array doubles whenever the count reaches a power of two. */
	if ((words->count & (words->count - 1)) == 0)
		words->at = xrealloc(words->at, (2 * words->count + 2) * sizeof *words->at);
	words->at[words->count++] = word;
	words->at[words->count] = NULL;
}

void
strvec_release(struct strvec *words)
{
	free(words->at);
	*words = (struct strvec){ 0 };
}
