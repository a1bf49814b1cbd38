/*
 * Expands a pattern by listing one directory at a time, which every sandbox can do.  The matching
 * happens here, so no shell ever sees a pattern or a guest's names.
 */
#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "ops/ops.h"

/* The guest chooses what there is to search, so the search has limits. */
#define MOST_PATHS 10000
#define MOST_NAMES 1000000
#define UNMATCHED SIZE_MAX /* as an offset: no wildcard has matched yet */

struct search {
	const struct sbx *box;
	const char *pattern;
	struct sbx_matches *matches;
	size_t names, kept;
	struct error *err;
};

/* Collects the names in one directory that one part of the pattern matches. */
struct listing {
	struct tree_sink sink;
	struct search *search;
	const char *part;
	bool takes_files, takes_links;
	bool has_literal; /* A name is spelled just as the part is. */
	struct buf names; /* Each ends in a NUL. */
};

static int follow(struct search *search, const char *path, size_t offset, const char *rest);

static bool
has_wildcard(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

static int
too_wide(const struct search *search, int limit, const char *what)
{
	return fail(search->err, "too_large",
	    "the pattern '%.800s' passes the limit of %d %s; name a directory instead",
	    search->pattern, limit, what);
}

static int
note_name(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct listing *listing = (struct listing *)sink;
	struct search *search = listing->search;

	(void)err;
	if (++search->names > MOST_NAMES)
		return too_wide(search, MOST_NAMES, "names searched");
	if (!*entry->path || strchr(entry->path, '/'))
		return 0;
	listing->has_literal |= strcmp(entry->path, listing->part) == 0;
	if ((entry->type != TREE_DIRECTORY &&
	        !(entry->type == TREE_LINK ? listing->takes_links : listing->takes_files)) ||
	    fnmatch(listing->part, entry->path, FNM_PERIOD) != 0)
		return 0;
	if (++search->kept > MOST_PATHS)
		return too_wide(search, MOST_PATHS, "paths");
	buf_add(&listing->names, entry->path, strlen(entry->path) + 1);
	return 0;
}

/* Like a shell, this passes over a directory that is missing or cannot be read. */
static int
list(const char *directory, struct listing *listing)
{
	struct search *search = listing->search;

	if (box_get(search->box, *directory ? directory : ".", 1, &listing->sink, search->err) == 0)
		return 0;
	return error_is_about_path(search->err) && !error_is(search->err, "too_large") ? 0 : -1;
}

static void
add_match(struct sbx_matches *matches, const char *path, size_t offset)
{
	char *copy = xformat("%s", path);

	matches->at = xrealloc(matches->at, (matches->count + 1) * sizeof *matches->at);
	matches->at[matches->count++] =
	    (struct sbx_match){ copy, offset == UNMATCHED ? NULL : copy + offset };
}

static int
add_if_present(struct search *search, const char *path, size_t offset)
{
	int found = sbx_require_path(search->box, path, search->err) == 0;

	if (found)
		add_match(search->matches, path, offset);
	return found || error_is_about_path(search->err) ? 0 : -1;
}

/* Goes on from a name that is taken as it is spelled.  `rest` is empty or starts with a slash. */
static int
follow_literal(
    struct search *search, const char *directory, const char *name, size_t offset, const char *rest)
{
	AUTO_FREE char *path = xformat("%s%s", directory, name);

	if (offset != UNMATCHED && strcmp(name, "..") == 0)
		return fail(search->err, "invalid_path", "'%.800s' has '..' after a wildcard",
		    search->pattern);
	return *rest ? follow(search, path, offset, rest) : add_if_present(search, path, offset);
}

/* Goes on from each name in the directory that the part matches. */
static int
follow_wildcard(
    struct search *search, const char *directory, const char *part, size_t offset, const char *rest)
{
	/* A search at any depth follows no links, because they could make a circle. */
	bool any_depth = strcmp(part, "**") == 0 && rest[strspn(rest, "/")];
	struct listing listing = { { note_name }, search, part, !*rest, !any_depth };
	int status = list(directory, &listing);
	BUF_AUTO struct buf names = listing.names;
	AUTO_FREE char *next = xformat("%s%s", any_depth ? "/**" : "", rest);

	if (status == 0 && listing.has_literal)
		return follow_literal(search, directory, part, offset, rest);
	offset = offset == UNMATCHED ? strlen(directory) : offset;
	if (status == 0 && any_depth)
		status = follow(search, directory, offset, rest + strspn(rest, "/"));
	for (size_t at = 0; status == 0 && at < names.len; at += strlen(names.data + at) + 1) {
		AUTO_FREE char *path = xformat("%s%s", directory, names.data + at);

		if (*next)
			status = follow(search, path, offset, next);
		else
			add_match(search->matches, path, offset);
	}
	return status;
}

/* Matches the rest of the pattern beneath the path.  `offset` is where its wildcards began. */
static int
follow(struct search *search, const char *path, size_t offset, const char *rest)
{
	const char *start = rest + strspn(rest, "/"), *end = strchrnul(start, '/');
	AUTO_FREE char *directory = xformat("%s%s", path, start > rest ? "/" : ""),
	               *part = xformat("%.*s", (int)(end - start), start);

	if (sbx_check_path(*directory ? directory : ".", search->err) < 0)
		return 0;
	return has_wildcard(part) ? follow_wildcard(search, directory, part, offset, end)
	                          : follow_literal(search, directory, part, offset, end);
}

static int
by_path(const void *a, const void *b)
{
	return strcmp(((const struct sbx_match *)a)->path, ((const struct sbx_match *)b)->path);
}

/* A pattern with ** in two places can reach one path in several ways. */
static void
sort_uniquely(struct sbx_matches *matches)
{
	size_t count = 1;

	qsort(matches->at, matches->count, sizeof *matches->at, by_path);
	for (size_t i = 1; i < matches->count; i++)
		if (by_path(&matches->at[i], &matches->at[count - 1]) == 0)
			free(matches->at[i].path);
		else
			matches->at[count++] = matches->at[i];
	matches->count = count;
}

/* In a UTF-8 locale, ? stands for a whole character and not for a byte. */
static int
search_in_utf8(struct search *search)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0), usual = uselocale(utf8);
	int status = follow(search, "", UNMATCHED, search->pattern);

	uselocale(usual);
	if (utf8)
		freelocale(utf8);
	return status;
}

int
sbx_match(
    const struct sbx *box, const char *pattern, struct sbx_matches *matches, struct error *err)
{
	if (!has_wildcard(pattern) || sbx_require_path(box, pattern, err) == 0) {
		add_match(matches, pattern, UNMATCHED);
		return 0;
	}
	if (!error_is(err, "file_not_found") && !error_is(err, "invalid_path"))
		return -1;
	if (search_in_utf8(&(struct search){ box, pattern, matches, .err = err }) < 0)
		return -1;
	if (!matches->count)
		return fail(err, "file_not_found", "nothing matches '%.800s'", pattern);
	sort_uniquely(matches);
	return 0;
}

void
sbx_matches_release(struct sbx_matches *matches)
{
	for (size_t i = 0; i < matches->count; i++)
		free(matches->at[i].path);
	free(matches->at);
	*matches = (struct sbx_matches){ 0 };
}
