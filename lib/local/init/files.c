/* File requests run as the guest and in its root, so no guest path is resolved on the host. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/init/init.h"
#include "tree/tree.h"

#define STREAM 3

/* Works like make_directories(), also beneath a read-only directory that the guest owns. */
static int
make_parents(const char *path)
{
	if (make_directories(AT_FDCWD, path, 0755) == 0)
		return 0;
	if (errno != EACCES)
		return -1;

	AUTO_FREE char *copy = xformat("%s", path);
	char *above = copy;
	struct stat info;
	int missing;

	while ((missing = stat(above, &info)) && errno == ENOENT && strcmp(above, ".") != 0)
		above = dirname(above);
	if (missing || (info.st_mode & S_IWUSR) || chmod(above, info.st_mode | S_IWUSR) < 0) {
		errno = EACCES;
		return -1;
	}

	int status = make_directories(AT_FDCWD, path, 0755);

	return chmod(above, info.st_mode) < 0 ? -1 : status;
}

static int
put(const char *path, bool keep_times, struct error *err)
{
	AUTO_FREE char *for_parent = xformat("%s", path), *for_name = xformat("%s", path);
	const char *parent = dirname(for_parent), *name = basename(for_name);

	if (strcmp(name, "..") == 0 || strcmp(name, "/") == 0) {
		parent = path;
		name = ".";
	}

	FD_AUTO int directory =
	    make_parents(parent) < 0 ? -1 : open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return fail_errno(err, "cannot write '%.800s'", path);

	struct tree_unpacker unpacker = tree_unpacker(directory, name);
	AUTO_FREE char *prefix = xformat("%s/", strcmp(parent, "/") == 0 ? "" : parent);

	unpacker.prefix = strcmp(parent, ".") == 0 ? "" : prefix;
	unpacker.keep_times = keep_times;
	return tree_unpack_end(&unpacker, tree_decode(STREAM, &unpacker.sink, err), err);
}

static int
get(const char *path, int depth, bool with_data, struct error *err)
{
	struct tree_encoder encoder = tree_encoder(STREAM, with_data);

	return tree_walk(path, depth, &encoder.sink, err);
}

static int
remove_path(const char *path, bool recursive, struct error *err)
{
	AUTO_FREE char *target = tree_path_to_remove(path, recursive, err);

	if (!target)
		return -1;
	if ((recursive ? tree_remove(AT_FDCWD, target) : unlink(target)) == 0)
		return 0;
	if (errno == EISDIR)
		return fail(err, "is_directory", "'%.800s' is a directory; -r removes it", path);
	return fail_errno(err, "cannot remove '%.800s'", path);
}

static int
carry_out(
    const struct wire_header *request, const char *workdir, const char *path, struct error *err)
{
	if (!path)
		return fail(err, "protocol_error", "the request names no path");
	if (chdir(workdir) < 0 && *path != '/')
		return fail_errno(err, "cannot enter '%s'", workdir);
	if (request->kind == WIRE_PUT)
		return put(path, request->value, err);
	if (request->kind == WIRE_REMOVE)
		return remove_path(path, request->value, err);
	return get(path, (int)request->value, request->kind == WIRE_GET, err);
}

void
run_file_request(const struct init_config *config, const struct wire_message *request)
{
	struct buf fields = { 0 };
	struct error err;

	signal(SIGXFSZ, SIG_IGN);
	/* The guest's links may point into /proc/self/fd, so only the stream is kept open. */
	if (fields_from_memfd(request->fds[FD_FIELDS], &fields) < 0 ||
	    apply_limits(config, false) < 0 || arrange_fds(&request->fds[FD_STREAM], 1, STREAM) < 0)
		_exit(1);

	int status = carry_out(&request->header, init_path(config, guest_directories),
	    fields_get(&fields, "path"), &err);

	if (status < 0 && error_is(&err, "disk_full"))
		error_set(
		    &err, err.code, "%s, or create the sandbox with a larger --disk", err.message);
	tree_encode_end(STREAM, status < 0 ? &err : NULL);
	_exit(0);
}
