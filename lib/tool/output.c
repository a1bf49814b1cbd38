#include "tool/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

static char target[PATH_MAX];
static char spool_path[PATH_MAX + 32]; /* empty if the target is a device or a pipe */
static bool linked;                    /* whether the spool is at spool_path yet */
static int spool = -1;
static off_t spooled;
static bool unread;
static bool holds_text;         /* if so, the spool is escaped when it goes to a terminal */
static struct error unreported; /* why the file will not be written */

static int
cannot_write(struct error *err)
{
	return fail_errno(err, "cannot write '%s'", target);
}

/*
 * Where it can, the spool has no name until it is complete.  Otherwise `--put .` would upload it,
 * with the results of earlier records.
 */
static int
open_spool(const char *directory, mode_t mode)
{
	int fd = access("/proc/self/fd", F_OK) == 0
	    ? open(*directory ? directory : ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode)
	    : -1;

	linked = fd < 0;
	return linked ? open(spool_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode) : fd;
}

static int
link_spool(void)
{
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", spool);

	return linked ? 0 : linkat(AT_FDCWD, path, AT_FDCWD, spool_path, AT_SYMLINK_FOLLOW);
}

int
output_open(const char *path, struct error *err)
{
	char token[TOKEN_SIZE];
	struct stat old;
	bool exists = stat(path, &old) == 0;

	if (!realpath(path, target))
		snprintf(target, sizeof target, "%s", path);
	if (!*path || (exists && S_ISDIR(old.st_mode))) {
		errno = *path ? EISDIR : ENOENT;
		return cannot_write(err);
	}
	/* A device or a pipe is written to, never replaced. */
	if (exists && !S_ISREG(old.st_mode))
		return (spool = open(env_value("TMPDIR") ? env_value("TMPDIR") : P_tmpdir,
		            O_RDWR | O_TMPFILE | O_CLOEXEC, 0600)) < 0
		    ? cannot_write(err)
		    : 0;

	const char *slash = strrchr(target, '/');
	AUTO_FREE char *directory = xformat("%.*s", slash ? (int)(slash + 1 - target) : 0, target);

	random_token(token);
	snprintf(spool_path, sizeof spool_path, "%s.sbx-%s", directory, token);
	spool = open_spool(directory, exists ? 0600 : 0666);
	if (spool < 0 && (errno == ENOSPC || errno == EDQUOT)) {
		cannot_write(&unreported);
		return 0;
	}
	atexit(output_abandon);
	if (spool < 0 || (exists && fchmod(spool, old.st_mode & 0777) < 0))
		return cannot_write(err);
	return 0;
}

static int
write_escaped(int to, const char *bytes, size_t len)
{
	BUF_AUTO struct buf escaped = { 0 };

	text_escape(&escaped, bytes, len);
	return write_all(to, escaped.data, escaped.len);
}

/* Returns the length of a full chunk without its last character, which may be incomplete. */
static ssize_t
whole_characters(const char *chunk)
{
	ssize_t len = CHUNK - 1;

	while (len > CHUNK - 4 && (chunk[len] & 0xc0) == 0x80)
		len--;
	return len;
}

static int
copy_spool(int to)
{
	bool escape = holds_text && isatty(to);
	char chunk[CHUNK];

	for (off_t at = 0; at < spooled;) {
		ssize_t got = pread(spool, chunk, spooled - at < CHUNK ? spooled - at : CHUNK, at);

		if (escape && got == CHUNK)
			got = whole_characters(chunk);
		if (got <= 0 ||
		    (escape ? write_escaped(to, chunk, got) : write_all(to, chunk, got)) < 0)
			return -1;
		at += got;
	}
	return 0;
}

static void
spill(void)
{
	output_abandon();
	copy_spool(STDOUT_FILENO);
	fd_close(&spool);
}

static int
write_stdout(const char *bytes, size_t len, bool escape, struct error *err)
{
	if ((escape ? write_escaped(STDOUT_FILENO, bytes, len)
	            : write_all(STDOUT_FILENO, bytes, len)) == 0)
		return 0;
	unread = errno == EPIPE;
	return fail_errno(err, "cannot write to standard output");
}

static int
write_spool(const char *bytes, size_t len, struct error *err)
{
	if (write_all(spool, bytes, len) < 0) {
		cannot_write(err);
		spill();
		return -1;
	}
	spooled += (off_t)len;
	return 0;
}

int
output_write(const char *bytes, size_t len, struct error *err)
{
	if (spool >= 0 && write_spool(bytes, len, &unreported) == 0)
		return 0;
	return write_stdout(bytes, len, false, err);
}

static int
report_failure(struct error *err)
{
	if (!*unreported.code)
		return 0;
	*err = unreported;
	*unreported.code = '\0';
	return -1;
}

int
output_text(const char *bytes, size_t len, struct error *err)
{
	holds_text = true;
	if (report_failure(err) < 0)
		return -1;
	return spool >= 0 ? write_spool(bytes, len, err)
	                  : write_stdout(bytes, len, isatty(STDOUT_FILENO), err);
}

static int
move_into_place(void)
{
	if (*spool_path)
		return link_spool() < 0 ? -1 : rename(spool_path, target);

	FD_AUTO int device = open(target, O_WRONLY | O_CLOEXEC);

	return device < 0 ? -1 : copy_spool(device);
}

int
output_close(bool keep, struct error *err)
{
	int status = 0;

	if (spool < 0)
		return report_failure(err);
	if (keep && move_into_place() < 0)
		status = cannot_write(err);
	if (!keep || status < 0)
		spill();
	fd_close(&spool);
	return status;
}

bool
output_unread(void)
{
	return unread;
}

void
output_abandon(void)
{
	if (*spool_path)
		unlink(spool_path);
}
