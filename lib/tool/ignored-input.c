/* Looks at input that a tool was given and did not read.  It never waits, and takes no byte. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "tool/setting.h"

/*
 * Input that our parent has too was not meant for us: it belongs to a `while read` loop, to make
 * or to a script.  If we cannot tell, we assume so.
 */
static bool
is_inherited(const struct stat *ours)
{
	AUTO_FREE char *path = xformat("/proc/%d/fd/0", (int)getppid());
	struct stat theirs;

	return stat(path, &theirs) < 0 ||
	    (theirs.st_dev == ours->st_dev && theirs.st_ino == ours->st_ino);
}

static bool
peek_at_pipe(char *first)
{
	int copy[2];

	if (pipe2(copy, O_CLOEXEC) < 0)
		return false;

	FD_AUTO int reader = copy[0], writer = copy[1];

	return tee(STDIN_FILENO, writer, 1, SPLICE_F_NONBLOCK) == 1 && read(reader, first, 1) == 1;
}

static bool
peek_at_file(const struct stat *info, char *first)
{
	off_t at = lseek(STDIN_FILENO, 0, SEEK_CUR);

	return at < info->st_size && pread(STDIN_FILENO, first, 1, at) == 1;
}

bool
tool_ignored_input(char *first)
{
	struct stat info;

	if (tool_setting.no_input || tool_reads_input() || fstat(STDIN_FILENO, &info) < 0 ||
	    !(S_ISFIFO(info.st_mode) || S_ISREG(info.st_mode)) || is_inherited(&info))
		return false;
	return S_ISFIFO(info.st_mode) ? peek_at_pipe(first) : peek_at_file(&info, first);
}
