#include "base/os.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void
fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int
fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

int
write_all(int fd, const void *bytes, size_t len)
{
	for (const char *at = bytes; len > 0;) {
		ssize_t done = write(fd, at, len);

		if (done >= 0) {
			at += done;
			len -= done;
		} else if (errno == EAGAIN && (fcntl(fd, F_GETFL) & O_NONBLOCK)) {
			/* Some callers, Node among them, leave our stdout non-blocking. */
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

ssize_t
read_some(int fd, struct buf *into)
{
	ssize_t got;

	do
		got = read(fd, buf_reserve(into, CHUNK), CHUNK);
	while (got < 0 && errno == EINTR);
	buf_resize(into, into->len + (got > 0 ? got : 0));
	return got;
}

int
send_some(int socket, struct buf *from)
{
	ssize_t sent =
	    from->len ? send(socket, from->data, from->len, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;

	if (sent > 0)
		buf_drop_front(from, sent);
	return sent < 0 && errno != EAGAIN ? -1 : 0;
}

int
read_all(int fd, size_t limit, struct buf *into)
{
	ssize_t got;

	while ((got = read_some(fd, into)) > 0)
		if (into->len > limit) {
			errno = EFBIG;
			return -1;
		}
	return (int)got;
}

int
read_file(int directory, const char *path, size_t limit, struct buf *into)
{
	FD_AUTO int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : read_all(fd, limit, into);
}

int
write_file(int directory, const char *path, int flags, const char *text)
{
	FD_AUTO int fd = openat(directory, path, O_WRONLY | O_CLOEXEC | flags, 0644);

	return fd < 0 ? -1 : write_all(fd, text, strlen(text));
}

int
make_directories(int directory, const char *path, mode_t mode)
{
	if (mkdirat(directory, path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || !*path)
		return -1;

	AUTO_FREE char *copy = xformat("%s/", path);

	for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdirat(directory, copy, mode) < 0 && errno != EEXIST)
			return -1;
		*slash = '/';
	}
	return 0;
}

int
raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return -1;
	files.rlim_cur = files.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &files);
}

long long
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

long long
unix_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int
ms_until(long long deadline)
{
	long long left = deadline - now_ms();

	return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

void
random_token(char token[TOKEN_SIZE])
{
	unsigned int bits[3];

	if (getentropy(bits, sizeof bits) < 0)
		err(STATUS_FAILED, "cannot get random bytes");
	snprintf(token, TOKEN_SIZE, "%08x%08x%08x", bits[0], bits[1], bits[2]);
}

const char *
env_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}
