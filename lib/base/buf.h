/* Memory: allocation that cannot fail, one length-counted buffer and one list of strings. */
#pragma once
#include <stddef.h>

#include "base/error.h"

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define BUF_AUTO __attribute__((cleanup(buf_release)))

/* Exits with status 125 when memory runs out. */
void *xrealloc(void *old, size_t size);
char *xformat(const char *format, ...) PRINTF_LIKE(1);
void free_pointer(void *pointer_to_pointer);

/* Initialise it to { 0 }.  Once anything has been added, data[len] is a NUL. */
struct buf {
	char *data;
	size_t len, room;
};

void buf_add(struct buf *buf, const void *bytes, size_t len);
void buf_add_string(struct buf *buf, const char *string);
void buf_format(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Returns space for len more bytes.  After filling it, pass the new total to buf_resize(). */
char *buf_reserve(struct buf *buf, size_t len);
void buf_resize(struct buf *buf, size_t len);
void buf_drop_front(struct buf *buf, size_t len);
/* Returns the contents as a string, which is "" if the buffer is empty. */
const char *buf_string(const struct buf *buf);
void buf_release(struct buf *buf);

/* A list of borrowed strings.  Once anything has been added, at[count] is NULL. */
struct strvec {
	const char **at;
	size_t count;
};

#define STRVEC_AUTO __attribute__((cleanup(strvec_release)))
void strvec_add(struct strvec *words, const char *word);
void strvec_release(struct strvec *words);
