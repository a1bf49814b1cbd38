/* Makes the repository's list of files, from git's listing and the working tree. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/text.h"
#include "repo/git.h"
#include "repo/keys.h"
#include "repo/repo.h"
#include "sandbox/names.h"

#define SUBMODULE_MODE "160000"

struct lister {
	const struct repo *repo;
	struct tree_parent parent;
	struct buf files; /* of struct repo_file */
};

static int list_directory(struct lister *, const char *prefix, const char *top, struct error *err);

static bool
holds_key(int directory, const char *path)
{
	FD_AUTO int fd = tree_open_beneath(directory, basename(path), O_RDONLY | O_NONBLOCK);
	BUF_AUTO struct buf start = { 0 };

	return fd >= 0 && read_some(fd, &start) > 0 && key_by_contents(path, start.data, start.len);
}

static void
add_file(struct lister *lister, const char *path, enum tree_type type, int64_t size, bool is_key)
{
	const struct repo_file file = { xformat("%s", path), type, size, is_key };

	buf_add(&lister->files, &file, sizeof file);
}

/* git lists a directory if it is another repository, or if it has replaced a tracked file. */
static int
add_directory(struct lister *lister, const char *path, bool is_submodule, struct error *err)
{
	AUTO_FREE char *whole = sbx_join(lister->repo->root, path);
	bool is_top = git_is_top(whole);

	if (!is_top && !is_submodule)
		return 0;

	size_t before = lister->files.len;

	if (list_directory(lister, path, is_top ? whole : NULL, err) < 0)
		return -1;
	if (lister->files.len == before)
		add_file(lister, path, TREE_DIRECTORY, 0, false);
	return 0;
}

/* A line is "? PATH" if the file is untracked, and otherwise "TAG MODE OBJECT STAGE\tPATH". */
static int
add_line(struct lister *lister, const char *prefix, const char *line, struct error *err)
{
	bool tracked = *line != '?';
	const char *before = strchr(line, tracked ? '\t' : ' ');
	AUTO_FREE char *path = sbx_join(prefix, before ? before + 1 : "");
	struct error ignored;
	struct stat info;

	if (*path && path[strlen(path) - 1] == '/')
		path[strlen(path) - 1] = '\0';
	if (!before || repo_check_path(path, &ignored) < 0 || repo_excludes(lister->repo, path))
		return 0;

	int directory = tree_parent_open(&lister->parent, lister->repo->fd, path);

	if (directory < 0 || fstatat(directory, basename(path), &info, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT || errno == ENOTDIR || errno == ELOOP
		    ? 0
		    : fail_errno(err, "cannot read '%.800s' in the repository", path);
	if (S_ISDIR(info.st_mode))
		return add_directory(
		    lister, path, tracked && text_starts(line + 2, SUBMODULE_MODE), err);
	if (S_ISLNK(info.st_mode))
		add_file(lister, path, TREE_LINK, 0, key_by_name(path, tracked));
	else if (S_ISREG(info.st_mode))
		add_file(lister, path, TREE_FILE, info.st_size,
		    key_by_name(path, tracked) ||
		        (key_is_likely(path) && holds_key(directory, path)));
	return 0;
}

/* Caches and virtual environments can have any name, but each holds a file that marks it. */
static jv
find_marked_directories(const struct buf *listing)
{
	static const char *const marks[] = { "/pyvenv.cfg", "/CACHEDIR.TAG",
		"/conda-meta/history" };
	jv marked = jv_object();

	for (size_t at = 0; at < listing->len; at += strlen(listing->data + at) + 1)
		for (size_t i = 0; i < COUNT(marks); i++) {
			const char *line = listing->data + at, *mark = strstr(line, marks[i]);
			AUTO_FREE char *start = mark && !mark[strlen(marks[i])]
			    ? xformat("%.*s", (int)(mark - line), line)
			    : NULL;

			if (start)
				json_set(&marked, start, jv_true());
		}
	return marked;
}

static bool
is_in_marked_directory(jv marked, char *line)
{
	bool found = false;

	for (char *slash = line; json_length(marked) && !found && (slash = strchr(slash, '/'));) {
		*slash = '\0';
		found = json_has(json_key(marked, line), "");
		*slash++ = '/';
	}
	return found;
}

static int
list_directory(struct lister *lister, const char *prefix, const char *top, struct error *err)
{
	AUTO_FREE char *directory = sbx_join(lister->repo->root, prefix);
	struct git git = { directory, top, lister->repo->top };
	BUF_AUTO struct buf listing = { 0 };

	if (git_list(&git, &listing, err) < 0)
		return -1;
	/* A directory that the repository around it ignores is no part of that repository. */
	if (!listing.len && top && strcmp(top, directory) != 0 && git_ignores_directory(&git))
		return list_directory(lister, prefix, NULL, err);

	JSON_AUTO jv marked = top ? jv_null() : find_marked_directories(&listing);

	for (size_t at = 0; at < listing.len; at += strlen(listing.data + at) + 1)
		if (!is_in_marked_directory(marked, listing.data + at) &&
		    add_line(lister, prefix, listing.data + at, err) < 0)
			return -1;
	return 0;
}

static int
by_path(const void *a, const void *b)
{
	return strcmp(((const struct repo_file *)a)->path, ((const struct repo_file *)b)->path);
}

/* During a merge, git lists a file once for each side. */
static void
sort_and_merge(struct repo *repo)
{
	size_t kept = 0;

	if (repo->count)
		qsort(repo->files, repo->count, sizeof *repo->files, by_path);
	for (size_t i = 0; i < repo->count; i++)
		if (kept && by_path(&repo->files[kept - 1], &repo->files[i]) == 0)
			free(repo->files[i].path);
		else
			repo->files[kept++] = repo->files[i];
	repo->count = kept;
}

int
repo_list(struct repo *repo, struct error *err)
{
	if (repo->listed)
		return 0;

	struct lister lister = { repo };
	int status = list_directory(&lister, "", git_is_top(repo->top) ? repo->top : NULL, err);

	tree_parent_release(&lister.parent);
	repo_forget_files(repo);
	repo->files = (struct repo_file *)lister.files.data;
	repo->count = lister.files.len / sizeof *repo->files;
	sort_and_merge(repo);
	repo->listed = status == 0;
	return status;
}

void
repo_forget_files(struct repo *repo)
{
	for (size_t i = 0; i < repo->count; i++)
		free(repo->files[i].path);
	free(repo->files);
	repo->files = NULL;
	repo->count = 0;
	repo->listed = false;
}

const struct repo_file *
repo_find(const struct repo *repo, const char *path)
{
	const struct repo_file wanted = { (char *)path };

	return repo->count ? bsearch(&wanted, repo->files, repo->count, sizeof wanted, by_path)
	                   : NULL;
}
