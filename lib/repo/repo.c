#include "repo/repo.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "record/record.h"
#include "repo/git.h"
#include "repo/keys.h"
#include "sandbox/names.h"

static void
exclude_real_path(struct repo *repo, const char *real)
{
	const char *rest = real ? sbx_path_beneath(real, repo->root) : NULL;

	if (rest && *rest)
		strvec_add(&repo->excluded, xformat("%s", rest));
}

/* The path may be a link, or a log that is not there yet.  Bytecode beside it may be a copy. */
static void
exclude(struct repo *repo, const char *path)
{
	AUTO_FREE char *copy = xformat("%s", path), *name = sbx_copy_name(path),
	               *parent = realpath(dirname(copy), NULL), *real = realpath(path, NULL),
	               *itself = parent ? sbx_join(parent, name) : NULL;
	AUTO_FREE char *bytecode = parent ? sbx_join(parent, "__pycache__") : NULL;

	exclude_real_path(repo, real);
	exclude_real_path(repo, itself);
	exclude_real_path(repo, bytecode);
}

int
repo_open(
    struct repo *repo, const char *directory, const struct strvec *excluded, struct error *err)
{
	*repo = (struct repo){ .root = realpath(directory, NULL), .fd = -1 };
	if (!repo->root || (repo->fd = open(repo->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		return fail_errno(err, "cannot open the repository '%.800s'", directory);
	if (!(repo->top = git_find_top(repo->root)))
		repo->top = xformat("%s", repo->root);
	for (size_t i = 0; excluded && i < excluded->count; i++)
		exclude(repo, excluded->at[i]);
	return 0;
}

bool
repo_excludes(const struct repo *repo, const char *path)
{
	for (size_t i = 0; i < repo->excluded.count; i++)
		if (sbx_path_beneath(path, repo->excluded.at[i]))
			return true;
	return false;
}

int
repo_check_path(const char *path, struct error *err)
{
	if (sbx_check_path(path, err) < 0)
		return -1;
	if (!tree_stays_beneath(path))
		return fail(
		    err, "invalid_path", "'%.800s' is not a plain path in the repository", path);
	/* Some file systems ignore case. */
	for (const char *at = path; (at = strcasestr(at, ".git")); at++)
		if ((at == path || at[-1] == '/') && strchr("/", at[strlen(".git")]))
			return fail(err, "invalid_path", "'%.800s' is in .git", path);
	return 0;
}

static int
refuse_key(const char *path, struct error *err)
{
	return fail(err, "permission_denied", "'%.800s' may hold keys, so it is withheld", path);
}

int
repo_read(const struct repo *repo, const char *path, struct buf *bytes, struct error *err)
{
	FD_AUTO int fd = tree_open_beneath(repo->fd, path, O_RDONLY | O_NONBLOCK);
	struct stat info;

	buf_resize(bytes, 0);
	if (fd < 0 || fstat(fd, &info) < 0)
		return errno == ELOOP
		    ? fail(err, "invalid_path", "'%.800s' is a link, or lies beyond one", path)
		    : fail_errno(err, "cannot read '%.800s'", path);
	if (S_ISDIR(info.st_mode))
		return fail(err, "is_directory", "'%.800s' is a directory", path);
	if (!S_ISREG(info.st_mode))
		return fail(err, "invalid_path", "'%.800s' is a special file", path);
	if (info.st_size > REPO_FILE_LIMIT)
		return fail(err, "too_large", "'%.800s' passes the limit of 4 MiB", path);
	if (read_all(fd, REPO_FILE_LIMIT, bytes) < 0)
		return fail_errno(err, "cannot read '%.800s'", path);
	return key_by_contents(path, bytes->data, bytes->len) ? refuse_key(path, err)
	                                                      : (int)info.st_mode & 0777;
}

int
repo_load(struct repo *repo, const char *path, jv *entry, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (repo_check_path(path, err) < 0)
		return -1;
	if (repo_excludes(repo, path))
		return fail(err, "permission_denied", "'%.800s' is excluded", path);

	int mode = repo_read(repo, path, &bytes, err);

	if (mode < 0)
		return error_is(err, "file_not_found") ? 0 : -1;
	if (repo_list(repo, err) < 0)
		return -1;

	const struct repo_file *file = repo_find(repo, path);

	if (!file)
		return fail(
		    err, "permission_denied", "'%.800s' is ignored, so it is withheld", path);
	if (file->is_key)
		return refuse_key(path, err);
	json_replace(entry, record_file_entry(path, &bytes, mode));
	return 1;
}

void
repo_release(struct repo *repo)
{
	if (repo->root)
		fd_close(&repo->fd);
	for (size_t i = 0; i < repo->excluded.count; i++)
		free((char *)repo->excluded.at[i]);
	strvec_release(&repo->excluded);
	repo_forget_files(repo);
	free(repo->root);
	free(repo->top);
	repo->root = repo->top = NULL;
}
