/* Feeds a repository's files to a sink, each after the directories that lead to it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "repo/keys.h"
#include "repo/repo.h"

struct feeding {
	struct repo_source *source;
	struct tree_sink *sink;
	struct tree_parent parent;
	const char *last; /* the last path whose directories were sent */
	struct error *err;
};

static int
unreadable(const struct feeding *feeding, const char *path)
{
	/* A file that has been deleted since the listing is no longer part of the repository. */
	return errno == ENOENT
	    ? 0
	    : fail_errno(feeding->err, "cannot read '%.800s' in the repository", path);
}

static int
send_directory(struct feeding *feeding, const char *path, size_t len)
{
	AUTO_FREE char *name = xformat("%.*s", (int)len, path);
	const struct tree_entry entry = { name, TREE_DIRECTORY, 0755, .target = "" };

	return feeding->sink->entry(feeding->sink, &entry, feeding->err);
}

/* The paths are sorted, so a directory has been sent if it also leads to the last path. */
static int
send_entry(struct feeding *feeding, const struct tree_entry *entry)
{
	const char *path = entry->path;

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
		if (strncmp(path, feeding->last, slash + 1 - path) != 0 &&
		    send_directory(feeding, path, slash - path) < 0)
			return -1;
	feeding->last = path;
	feeding->source->count += entry->type != TREE_DIRECTORY;
	feeding->source->size += entry->size;
	return feeding->sink->entry(feeding->sink, entry, feeding->err);
}

static int
send_link(struct feeding *feeding, int directory, const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(directory, basename(path), target, sizeof target - 1);

	if (len < 0)
		return unreadable(feeding, path);
	target[len] = '\0';
	return send_entry(feeding, &(struct tree_entry){ path, TREE_LINK, 0777, .target = target });
}

static ssize_t
read_piece(int fd, char *chunk, int64_t left)
{
	return left ? read(fd, chunk, left < CHUNK ? left : CHUNK) : 0;
}

static int
send_file(struct feeding *feeding, int directory, const char *path)
{
	FD_AUTO int fd = tree_open_beneath(directory, basename(path), O_RDONLY | O_NONBLOCK);
	struct tree_sink *sink = feeding->sink;
	char chunk[CHUNK];
	struct stat info;
	ssize_t got;

	if (fd < 0 || fstat(fd, &info) < 0 || (got = read_piece(fd, chunk, info.st_size)) < 0)
		return unreadable(feeding, path);
	if (key_by_contents(path, chunk, got)) {
		strvec_add(&feeding->source->keys, path);
		return 0;
	}

	int wish = send_entry(feeding,
	    &(struct tree_entry){ path, TREE_FILE, (int)info.st_mode & 0777, info.st_size,
	        tree_nanoseconds(info.st_mtim.tv_sec, info.st_mtim.tv_nsec), .target = "" });

	if (wish != 0)
		return wish;
	for (int64_t left = info.st_size; got > 0; got = read_piece(fd, chunk, left -= got))
		if (sink->data(sink, chunk, got, feeding->err) < 0)
			return -1;
	return got < 0 ? unreadable(feeding, path) : sink->data(sink, chunk, 0, feeding->err);
}

static int
send_listed(struct feeding *feeding, const struct repo_file *file)
{
	struct repo_source *source = feeding->source;

	if (json_length(source->left_out) && json_has(json_key(source->left_out, file->path), ""))
		return 0;
	if (file->is_key) {
		strvec_add(&source->keys, file->path);
		return 0;
	}
	if (file->type == TREE_DIRECTORY)
		return send_entry(feeding,
		    &(struct tree_entry){ file->path, TREE_DIRECTORY, 0755, .target = "" });

	int directory = tree_parent_open(&feeding->parent, source->repo->fd, file->path);

	if (directory < 0)
		return unreadable(feeding, file->path);
	return file->type == TREE_LINK ? send_link(feeding, directory, file->path)
	                               : send_file(feeding, directory, file->path);
}

static int
feed(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	struct feeding feeding = { (struct repo_source *)source, sink, .last = "", .err = err };
	const struct repo *repo = feeding.source->repo;
	int status = send_directory(&feeding, "", 0);

	for (size_t i = feeding.source->first; status >= 0 && i < feeding.source->end; i++)
		status = send_listed(&feeding, &repo->files[i]);
	tree_parent_release(&feeding.parent);
	return status < 0 ? -1 : 0;
}

struct repo_source
repo_source(const struct repo *repo, jv left_out)
{
	return (struct repo_source){ { feed }, repo, left_out, 0, repo->count };
}
