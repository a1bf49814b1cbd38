#include "repo/git.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/paths.h"
#include "repo/program.h"
#include "sandbox/client.h"
#include "sandbox/upload.h"

#define LISTING_LIMIT (256 << 20)

bool
git_is_top(const char *directory)
{
	AUTO_FREE char *git = xformat("%s/.git", directory), *head = xformat("%s/HEAD", git);
	struct stat info;

	/* One that cannot be searched counts, so that git reports it. */
	return stat(git, &info) == 0 &&
	    (S_ISREG(info.st_mode) || access(git, X_OK) < 0 || lstat(head, &info) == 0);
}

char *
git_find_top(const char *directory)
{
	char *top = xformat("%s", directory);

	for (; *top; *strrchr(top, '/') = '\0')
		if (git_is_top(top))
			return top;
	free(top);
	return NULL;
}

/*
 * The commands that we use start a program only for the file system monitor, for a pager, and to
 * fetch an object that a partial clone lacks.  Versions that do not know GIT_NO_LAZY_FETCH are
 * stopped by the empty list of protocols.  Naming the working tree overrides core.worktree.
 */
static int
run(const struct git *git, const struct strvec *command, struct buf *output, struct error *err)
{
	static const char *const env[] = { "GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", "GIT_OPTIONAL_LOCKS=0", "HOME", "XDG_CONFIG_HOME",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", NULL };
	AUTO_FREE char *store =
	    git->top ? xformat("%s/.git", git->top) : path_installed("share/sbx/plain.git");
	const char *options[] = { "git", "--no-pager", "--git-dir", store, "--work-tree",
		git->top ? git->top : git->directory, "-c", "core.fsmonitor=", "-c",
		"core.hooksPath=/dev/null" };
	STRVEC_AUTO struct strvec argv = { 0 };

	for (size_t i = 0; i < COUNT(options); i++)
		strvec_add(&argv, options[i]);
	for (size_t i = 0; i < command->count; i++)
		strvec_add(&argv, command->at[i]);
	return program_run(&(struct program){ argv.at, "git", env, git->directory, git->untrusted,
	                       io_timeout_ms(), LISTING_LIMIT },
	    output, err);
}

int
git_list(const struct git *git, struct buf *listing, struct error *err)
{
	static const char *const words[] = { "ls-files", "-z", "-t", "--stage", "--cached",
		"--others", "--exclude-standard" };
	STRVEC_AUTO struct strvec command = { 0 };

	for (size_t i = 0; i < COUNT(words); i++)
		strvec_add(&command, words[i]);
	for (const char *const *name = upload_generated_names; !git->top && *name; name++) {
		strvec_add(&command, "--exclude");
		strvec_add(&command, *name);
	}
	if (run(git, &command, listing, err) == 0)
		return 0;
	return fail(err, err->code, "cannot list '%.600s': %s", git->directory, err->message);
}

bool
git_ignores_directory(const struct git *git)
{
	const char *words[] = { "check-ignore", "--quiet", "--", git->directory };
	BUF_AUTO struct buf output = { 0 };
	struct error ignored;

	return run(git, &(struct strvec){ words, COUNT(words) }, &output, &ignored) == 0;
}
