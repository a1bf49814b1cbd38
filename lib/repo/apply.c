/*
 * Every old file is first renamed aside, and every new one is renamed into place, so that each step
 * can be undone without needing room on the disk.  The old files are removed only at the end.
 */
#include "repo/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "record/record.h"

struct change {
	const char *path;
	jv before, after; /* borrowed entries */
	struct stat old;  /* Its mode is 0 if no file is there. */
	char *draft, *backup;
	bool is_needed, is_set_aside, is_placed;
};

struct applying {
	const struct repo *repo;
	struct change *changes;
	size_t count;
	struct buf made; /* the directories that we made, each after a NUL */
	sigset_t held;
	struct error *err;
};

static int
open_parent(const struct applying *applying, const char *path)
{
	struct tree_parent parent = { 0 };
	int fd = tree_parent_open(&parent, applying->repo->fd, path);

	buf_release(&parent.path);
	return fd;
}

static int
cannot_write(const struct applying *applying, const char *path)
{
	return fail_errno(applying->err, "cannot write '%.800s'", path);
}

static int
conflict(const struct applying *applying, const struct change *change)
{
	return fail(applying->err, "conflict", "'%.800s' has %s since the edit was made",
	    change->path,
	    !record_file_exists(change->before) ? "been created"
	        : change->old.st_mode           ? "changed"
	                                        : "been removed");
}

/* Returns whether the entry describes what is there, or -1. */
static int
matches(jv entry, const struct stat *info, const struct buf *contents, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (!record_file_exists(entry) || !info->st_mode)
		return !record_file_exists(entry) && !info->st_mode;
	if (record_file_bytes(entry, &bytes, err) < 0)
		return -1;
	return S_ISREG(info->st_mode) && info->st_size == (off_t)bytes.len &&
	    bytes.len == contents->len && memcmp(bytes.data, buf_string(contents), bytes.len) == 0;
}

/* A file keeps the mode that it has now, unless the edit itself changes the mode. */
static int
new_mode(const struct change *change)
{
	int mode = record_file_mode(change->after, -1) & 0777, old = change->old.st_mode & 0777;
	bool is_set = json_has(change->after, "mode") &&
	    mode != (record_file_mode(change->before, old) & 0777);

	return is_set ? mode : change->old.st_mode ? old : 0666;
}

static int
inspect(const struct applying *applying, struct change *change)
{
	FD_AUTO int fd = tree_open_beneath(applying->repo->fd, change->path, O_RDONLY | O_NONBLOCK);
	size_t most = json_length(json_at(change->before, "text")) +
	    json_length(json_at(change->before, "base64")) +
	    json_length(json_at(change->after, "text")) +
	    json_length(json_at(change->after, "base64"));
	BUF_AUTO struct buf contents = { 0 };

	if (fd < 0 && errno == ELOOP)
		return fail(applying->err, "invalid_path", "'%.800s' is a link, or lies beyond one",
		    change->path);
	if (fd < 0 ? errno != ENOENT && errno != ENOTDIR : fstat(fd, &change->old) < 0)
		return fail_errno(applying->err, "cannot read '%.800s'", change->path);
	if (S_ISREG(change->old.st_mode) && read_all(fd, most, &contents) < 0 && errno != EFBIG)
		return fail_errno(applying->err, "cannot read '%.800s'", change->path);
	/* A directory stands where a file was deleted, if new files of this edit lie in it. */
	if (S_ISDIR(change->old.st_mode) && !record_file_exists(change->after))
		change->old.st_mode = 0;

	int is_before = matches(change->before, &change->old, &contents, applying->err);
	int is_after = matches(change->after, &change->old, &contents, applying->err);

	if (is_before < 0 || is_after < 0)
		return -1;
	change->is_needed = !is_after ||
	    (is_before && change->old.st_mode &&
	        new_mode(change) != (int)(change->old.st_mode & 0777));
	return is_before || is_after ? 0 : conflict(applying, change);
}

static char *
temporary_name(void)
{
	char token[TOKEN_SIZE];

	random_token(token);
	return xformat(".sbx-%s", token);
}

static int
make_parents(struct applying *applying, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		AUTO_FREE char *directory = xformat("%.*s", (int)(slash - path), path);
		FD_AUTO int above = open_parent(applying, directory);

		if (above >= 0 && mkdirat(above, basename(directory), 0777) == 0)
			buf_format(&applying->made, "%c%s", '\0', directory);
		else if (above < 0 || errno != EEXIST)
			return -1;
	}
	return 0;
}

static bool
is_unchanged(const struct stat *now, const struct stat *then)
{
	return now->st_ino == then->st_ino && now->st_size == then->st_size &&
	    now->st_mtim.tv_sec == then->st_mtim.tv_sec &&
	    now->st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static int
set_aside(struct applying *applying, struct change *change)
{
	FD_AUTO int parent = open_parent(applying, change->path);
	struct stat now;

	change->backup = temporary_name();
	if (parent < 0 || renameat(parent, basename(change->path), parent, change->backup) < 0)
		return cannot_write(applying, change->path);
	change->is_set_aside = true;
	/* An editor may have saved the file since we compared it. */
	return fstatat(parent, change->backup, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
	        is_unchanged(&now, &change->old)
	    ? 0
	    : conflict(applying, change);
}

static int
write_draft(struct applying *applying, struct change *change, int parent)
{
	BUF_AUTO struct buf bytes = { 0 };
	const struct stat *old = &change->old;

	if (record_file_bytes(change->after, &bytes, applying->err) < 0)
		return -1;
	change->draft = temporary_name();

	FD_AUTO int fd = openat(parent, change->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
	    old->st_mode ? 0600 : new_mode(change));

	if (fd < 0 || write_all(fd, bytes.data, bytes.len) < 0)
		return cannot_write(applying, change->path);
	/* Only root may give a file away, and others only to a group of theirs. */
	if (old->st_mode && fchown(fd, old->st_uid, old->st_gid) < 0 &&
	    fchown(fd, -1, old->st_gid) < 0)
		say("warning: '%s' now has another group", change->path);
	return (old->st_mode && fchmod(fd, new_mode(change)) < 0) || close(fd_take(&fd)) < 0
	    ? cannot_write(applying, change->path)
	    : 0;
}

/* Some network file systems cannot refuse to replace a file. */
static int
rename_if_free(int parent, const char *from, const char *to)
{
	if (renameat2(parent, from, parent, to, RENAME_NOREPLACE) == 0)
		return 0;
	return errno == EINVAL ? renameat(parent, from, parent, to) : -1;
}

static int
write_file_of(struct applying *applying, struct change *change)
{
	FD_AUTO int parent =
	    make_parents(applying, change->path) < 0 ? -1 : open_parent(applying, change->path);

	if (parent < 0)
		return cannot_write(applying, change->path);
	if (write_draft(applying, change, parent) < 0 ||
	    (change->old.st_mode && set_aside(applying, change) < 0))
		return -1;
	if (rename_if_free(parent, change->draft, basename(change->path)) < 0)
		return cannot_write(applying, change->path);
	change->is_placed = true;
	return 0;
}

static bool
is_interrupted(const struct applying *applying)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &applying->held);
	return !sigisemptyset(&pending);
}

/* Deletions come first, because a directory may take the place of a file. */
static int
make_changes(struct applying *applying)
{
	for (int writes = 0; writes < 2; writes++)
		for (size_t i = 0; i < applying->count; i++) {
			struct change *change = &applying->changes[i];

			if (!change->is_needed || record_file_exists(change->after) != writes)
				continue;
			if ((writes ? write_file_of : set_aside)(applying, change) < 0)
				return -1;
			if (is_interrupted(applying))
				return fail(applying->err, "interrupted", "we were interrupted");
		}
	return 0;
}

static int
remove_directory(const struct applying *applying, const char *path)
{
	FD_AUTO int parent = open_parent(applying, path);

	return unlinkat(parent, basename(path), AT_REMOVEDIR);
}

static void
undo(struct applying *applying)
{
	struct buf *made = &applying->made;

	for (size_t i = 0; i < applying->count; i++) {
		const struct change *change = &applying->changes[i];
		FD_AUTO int parent = change->draft ? open_parent(applying, change->path) : -1;

		if (parent >= 0)
			unlinkat(
			    parent, change->is_placed ? basename(change->path) : change->draft, 0);
	}
	while (made->len) {
		const char *last = memrchr(made->data, '\0', made->len);

		remove_directory(applying, last + 1);
		buf_resize(made, last - made->data);
	}
	for (size_t i = 0; i < applying->count; i++) {
		const struct change *change = &applying->changes[i];
		FD_AUTO int parent =
		    change->is_set_aside ? open_parent(applying, change->path) : -1;

		if (change->is_set_aside &&
		    renameat(parent, change->backup, parent, basename(change->path)) < 0)
			say("cannot restore '%s': %m; its contents are in '%s' beside it",
			    change->path, change->backup);
	}
}

/* As with git, a directory goes when its last file does. */
static void
remove_backup(const struct applying *applying, const struct change *change)
{
	FD_AUTO int parent = open_parent(applying, change->path);
	AUTO_FREE char *above = xformat("%s", change->path);

	unlinkat(parent, change->backup, 0);
	for (char *slash; !change->is_placed && (slash = strrchr(above, '/'));) {
		*slash = '\0';
		if (remove_directory(applying, above) < 0)
			break;
	}
}

/* A signal waits until the directory is whole again, in one state or the other. */
static int
make_all_or_none(struct applying *applying)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action;
	sigset_t before;

	sigemptyset(&applying->held);
	for (size_t i = 0; i < COUNT(signals); i++)
		if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&applying->held, signals[i]);
	sigprocmask(SIG_BLOCK, &applying->held, &before);

	int status = make_changes(applying);

	if (status < 0)
		undo(applying);
	for (size_t i = 0; status == 0 && i < applying->count; i++)
		if (applying->changes[i].is_set_aside)
			remove_backup(applying, &applying->changes[i]);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status;
}

static int
plan(struct applying *applying, jv originals, jv files)
{
	JSON_EACH_KEY (original, originals) {
		struct change *change = &applying->changes[applying->count++];

		*change =
		    (struct change){ original.key, original.value, json_key(files, original.key) };
		if (repo_check_path(change->path, applying->err) < 0 ||
		    inspect(applying, change) < 0)
			return -1;
	}
	return 0;
}

int
repo_apply(const struct repo *repo, jv record, struct error *err)
{
	if (record_validate_files(record, err) < 0 || record_validate_originals(record, err) < 0)
		return -1;

	JSON_AUTO jv originals = record_files_by_path(json_at(record, "sbx_edit.originals")),
	             files = record_files_by_path(json_at(record, "files"));
	AUTO_FREE struct change *changes =
	    xrealloc(NULL, (json_length(originals) + 1) * sizeof *changes);
	struct applying applying = { repo, changes, .err = err };

	/* Two of us take turns, so that the second sees the first one's changes as a conflict. */
	flock(repo->fd, LOCK_EX);

	int status = plan(&applying, originals, files) < 0 ? -1 : make_all_or_none(&applying);

	flock(repo->fd, LOCK_UN);
	for (size_t i = 0; i < applying.count; i++) {
		free(changes[i].draft);
		free(changes[i].backup);
	}
	buf_release(&applying.made);
	return status < 0 ? fail(err, err->code, "%s; nothing was applied", err->message) : 0;
}
