/* Saves a cell's figures on the host, under names that the guest does not choose. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"
#include "ops/ops.h"

#define NAME_SIZE 40

/* O_EXCL follows no link, and replaces nothing. */
static int
create_next(int directory, char name[NAME_SIZE])
{
	static atomic_ullong last;
	int fd;

	do {
		snprintf(name, NAME_SIZE, "figure-%llu.png", ++last);
		fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	} while (fd < 0 && errno == EEXIST);
	return fd;
}

char *
sbx_save_figure(const char *path, const struct buf *image, struct error *err)
{
	char name[NAME_SIZE];
	FD_AUTO int directory = make_directories(AT_FDCWD, path, 0777) < 0
	    ? -1
	    : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	FD_AUTO int file = directory < 0 ? -1 : create_next(directory, name);

	if (file >= 0 && write_all(file, image->data, image->len) == 0)
		return sbx_join(path, name);
	error_set_errno(err, "cannot save a figure in '%.800s'", path);
	if (file >= 0)
		unlinkat(directory, name, 0);
	return NULL;
}
