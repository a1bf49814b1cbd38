/* The init's file stream, unpacked as sbx-get --to does: nothing may land or point outside the
 * directory. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "fuzz.h"
#include "tree/tree.h"

static char home[PATH_MAX];
static const char *name;

static void
ignore(struct tree_unpacker *unpacker, const char *path, const char *why)
{
	(void)unpacker, (void)path, (void)why;
}

static int
check_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", home, entry->path),
	               *inside = xformat("%s/to%s", home, *name == '.' ? "" : "/name");
	AUTO_FREE char *real = realpath(path, NULL);

	(void)sink, (void)err;
	REQUIRE(strlen(entry->path) <= strlen("to") || !real || text_starts(real, inside));
	REQUIRE(!*entry->path || text_starts(entry->path, "to"));
	REQUIRE(entry->type != TREE_SPECIAL && !(entry->mode & (S_ISUID | S_ISGID)));
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tree_sink check = { check_entry, NULL };
	struct error err;

	snprintf(home, sizeof home, "/dev/shm/sbx-fuzz-%d", getpid());
	REQUIRE(mkdir(home, 0700) == 0);

	AUTO_FREE char *to = xformat("%s/to", home);
	FD_AUTO int stream = readable(data, size),
	            directory = mkdir(to, 0700) < 0 ? -1 : open(to, O_PATH);
	struct tree_unpacker unpacker = tree_unpacker(directory, name = size % 2 ? "." : "name");

	unpacker.dropped = ignore;
	unpacker.size_limit = 1 << 20;
	tree_unpack_end(&unpacker, tree_decode(stream, &unpacker.sink, &err), &err);
	tree_walk(home, TREE_ANY_DEPTH, &check, &err);
	REQUIRE(tree_remove(AT_FDCWD, home) == 0);
	return 0;
}
