/* Thin helpers over system calls.  On failure, each returns -1 with errno set. */
#pragma once
#include <stddef.h>
#include <sys/types.h>

#include "base/buf.h"

#define CHUNK 65536 /* what a pipe holds */
#define FD_AUTO __attribute__((cleanup(fd_close)))

/* Closes *fd if it is open, keeps errno, and leaves -1 there. */
void fd_close(int *fd);
int fd_take(int *fd);
int write_all(int fd, const void *bytes, size_t len);
/* Appends the bytes of one read(), at most CHUNK of them, and returns their count. */
ssize_t read_some(int fd, struct buf *into);
/* Sends what the socket takes without waiting, and drops that from the buffer. */
int send_some(int socket, struct buf *from);
/* Appends everything up to the end of the file.  Fails with EFBIG past limit bytes. */
int read_all(int fd, size_t limit, struct buf *into);
int read_file(int directory, const char *path, size_t limit, struct buf *into);
/* Writes a short text in one call, as the files of /proc and /sys need.  flags may be O_CREAT. */
int write_file(int directory, const char *path, int flags, const char *text);
/* Works like mkdir -p. */
int make_directories(int directory, const char *path, mode_t mode);

/* Raises the soft limit on open files to the hard one. */
int raise_file_limit(void);

/* Returns milliseconds on the monotonic clock. */
long long now_ms(void);
long long unix_ms(void);
/* Returns the timeout for poll() that ends at this deadline, which is a time from now_ms(). */
int ms_until(long long deadline);

#define TOKEN_SIZE 25
/* Writes 96 random bits in hex. */
void random_token(char token[TOKEN_SIZE]);
/* Returns the variable's value, or NULL if it is unset or empty. */
const char *env_value(const char *name);
