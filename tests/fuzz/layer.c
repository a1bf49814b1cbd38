/* An image's layer, applied over another: nothing may change outside the root, or be unsafe in it.
 */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "fuzz.h"
#include "local/image/pull.h"
#include "tree/tree.h"

#define RECORD 512
#define CHECKSUM 148

struct input {
	const char *bytes;
	size_t len;
};

static size_t home_len;
static int outside;

static ssize_t
read_input(void *context, void *bytes, size_t len, struct error *err)
{
	struct input *input = context;

	(void)err;
	len = MIN(len, input->len);
	memcpy(bytes, input->bytes, len);
	input->bytes += len;
	input->len -= len;
	return (ssize_t)len;
}

/* Otherwise nearly every change to a header would end at its checksum. */
static void
mend_checksums(struct buf *tar)
{
	for (char *at = tar->data; at + RECORD <= tar->data + tar->len; at += RECORD) {
		unsigned sum = 0;

		if (memcmp(at + 257, "ustar", 5) != 0)
			continue;
		memset(at + CHECKSUM, ' ', 8);
		for (int i = 0; i < RECORD; i++)
			sum += (unsigned char)at[i];
		snprintf(at + CHECKSUM, 7, "%06o", sum);
	}
}

static int
check_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
	(void)type;
	if (text_starts(path + home_len, "/root")) {
		REQUIRE(S_ISREG(info->st_mode) || S_ISDIR(info->st_mode) || S_ISLNK(info->st_mode));
		REQUIRE(!(info->st_mode & (S_ISUID | S_ISGID)) && (info->st_mode & 0600) == 0600);
	} else if (place->level > 0) {
		REQUIRE(info->st_mode == (S_IFREG | 0444) && info->st_nlink == 1);
		REQUIRE(info->st_size == 0 && info->st_mtime == 1);
		outside++;
	}
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *home = xformat("/dev/shm/sbx-fuzz-layer-%d", getpid());
	FD_AUTO int top = mkdir(home, 0700) < 0 ? -1 : open(home, O_PATH);
	FD_AUTO int fd = mkdirat(top, "root", 0700) < 0 ? -1 : openat(top, "root", O_RDONLY);
	/* With little room left, the limits are within reach. */
	struct root root = { fd, IMAGE_SIZE_LIMIT - (4 << 20), IMAGE_ENTRY_LIMIT - 200 };
	BUF_AUTO struct buf tar = { 0 };
	struct error err;

	REQUIRE(fd >= 0 && mknodat(top, "a", S_IFREG | 0444, 0) == 0);
	REQUIRE(fchmodat(top, "a", 0444, 0) == 0);
	REQUIRE(utimensat(top, "a", (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0) == 0);
	buf_add(&tar, size ? (const char *)data : "", size);
	mend_checksums(&tar);
	/* The whole input is the lower layer, and its second half is the upper one. */
	for (size_t half = 0; half < 2; half++) {
		size_t start = half * (size / 2 / RECORD * RECORD);
		struct input input = { tar.data + start, size - start };

		layer_apply(&(struct layer_source){ read_input, &input }, &root, &err);
	}
	home_len = strlen(home);
	outside = 0;

	bool walked = nftw(home, check_entry, 64, FTW_PHYS) == 0;

	REQUIRE((outside == 1 || !walked) && tree_remove(AT_FDCWD, home) == 0);
	return 0;
}
