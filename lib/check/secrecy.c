#include "check/secrecy.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/names.h"
#include "tree/tree.h"

struct search {
	struct tree_sink sink;
	const char *pattern;
	char *found;
};

static int
note_match(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct search *search = (struct search *)sink;
	const char *name = basename(entry->path);

	(void)err;
	if (!search->found &&
	    fnmatch(search->pattern, name, FNM_EXTMATCH) == 0)
		search->found = xformat("%s", name);
	return search->found ? TREE_SKIP : 0;
}

static char *
find_name(const char *path, const char *pattern)
{
	struct search search = { { note_match }, pattern };
	struct error ignored;

	tree_walk(path, TREE_ANY_DEPTH, &search.sink, &ignored);
	return search.found;
}

char *
secrecy_find_test(const char *path)
{
	return find_name(path, "@(test_*.py|*[._]test.!(in|out|ans))");
}

bool
secrecy_holds_cases(const char *path)
{
	AUTO_FREE char *test = secrecy_find_test(path), *input = find_name(path, "*.in");

	return input && !test;
}

/* A repository's history holds the secret, and so does the bytecode that was compiled from it. */
static void
exclude_copies(const char *root, const char *secret, struct strvec *excluded)
{
	static const char *const histories[] = { ".git", ".hg", ".jj", ".svn" };
	AUTO_FREE char *directory = xformat("%s", secret);

	*strrchr(directory, '/') = '\0';
	strvec_add(excluded, xformat("%s/__pycache__", directory));
	for (; *directory && sbx_path_beneath(directory, root); *strrchr(directory, '/') = '\0')
		for (size_t i = 0; i < COUNT(histories); i++)
			strvec_add(excluded, xformat("%s/%s", directory, histories[i]));
}

void
secrecy_filter_puts(const struct strvec *puts, const struct strvec *secrets, struct strvec *kept,
    struct strvec *excluded)
{
	for (size_t i = 0; i < secrets->count; i++)
		strvec_add(excluded, secrets->at[i]);
	for (size_t i = 0; i < puts->count; i++) {
		AUTO_FREE char *root = realpath(puts->at[i], NULL);
		bool is_secret = false;

		for (size_t j = 0; root && j < secrets->count; j++) {
			AUTO_FREE char *secret = realpath(secrets->at[j], NULL);

			if (secret && sbx_path_beneath(root, secret))
				is_secret = true;
			else if (secret && sbx_path_beneath(secret, root))
				exclude_copies(root, secret, excluded);
		}
		if (!is_secret)
			strvec_add(kept, puts->at[i]);
	}
}
