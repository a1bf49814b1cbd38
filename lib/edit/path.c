#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "edit/path.h"
#include "sandbox/backend.h"

#define WORKDIR SBX_WORKDIR "/"

/* Returns the length of a character here that HFS+ leaves out when it compares names, or 0. */
static size_t
ignorable(const unsigned char *at)
{
	if (at[0] == 0xe2 && at[1] == 0x80)
		return (at[2] >= 0x8c && at[2] <= 0x8f) || (at[2] >= 0xaa && at[2] <= 0xae) ? 3 : 0;
	if (at[0] == 0xe2 && at[1] == 0x81)
		return at[2] >= 0xaa && at[2] <= 0xaf ? 3 : 0;
	return text_starts((const char *)at, TEXT_BOM) ? 3 : 0;
}

/* Whether some file system takes the name that starts here for .git. */
static bool
is_git(const char *at)
{
	BUF_AUTO struct buf name = { 0 };

	while (*at && !strchr("/\\:", *at)) {
		size_t skipped = ignorable((const unsigned char *)at);

		buf_add(&name, at, !skipped);
		at += skipped ? skipped : 1;
	}
	while (name.len && strchr(". ", name.data[name.len - 1]))
		buf_resize(&name, name.len - 1);
	return strcasecmp(buf_string(&name), ".git") == 0 ||
	    strcasecmp(buf_string(&name), "git~1") == 0;
}

/* A backslash divides names here too, because it does so where the patch may be applied. */
static const char *
fault_of(const char *path)
{
	size_t len = strlen(path);

	if (len > PATH_LIMIT)
		return "is too long";
	if (text_valid_len(path, len) != len)
		return "is not UTF-8";
	if (*path == '/' || *path == '\\' || text_starts(path, "~/") ||
	    (isalpha((unsigned char)*path) && path[1] == ':' && path[2] && strchr("/\\", path[2])))
		return "is outside the repository; give paths from the repository's root";
	if (!len || path[len - 1] == '/' || strcmp(path_base(path), ".") == 0)
		return "does not name a file";
	for (const char *at = path; *at; at += *at != '\0') {
		len = strcspn(at, "/\\");
		if (len == 2 && text_starts(at, ".."))
			return "has '..' in it; give paths from the repository's root";
		if (is_git(at))
			return "lies in .git, which no edit may change";
		if (len > NAME_MAX)
			return "is too long";
		at += len;
	}
	return NULL;
}

int
path_make_plain(const char *given, struct buf *plain, struct error *err)
{
	const char *at = given + (text_starts(given, WORKDIR) ? strlen(WORKDIR) : 0);
	const char *fault = fault_of(at);

	if (fault)
		return fail(err, "edit_failed", "the path '%.300s' %s", given, fault);
	buf_release(plain);
	for (size_t len; *at; at += len + strspn(at + len, "/")) {
		len = strcspn(at, "/");
		if (len != 1 || *at != '.')
			buf_format(plain, "%s%.*s", plain->len ? "/" : "", (int)len, at);
	}
	return 0;
}

const char *
path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool
path_fits(const char *path, const char *patterns)
{
	for (size_t len; *patterns; patterns += len + (patterns[len] == ' ')) {
		len = strcspn(patterns, " ");

		AUTO_FREE char *pattern = xformat("%.*s", (int)len, patterns);

		if (fnmatch(pattern, path, 0) == 0)
			return true;
	}
	return false;
}

bool
path_is_prose(const char *path)
{
	return path_fits(path_base(path),
	    "*.md *.mdx *.markdown *.rst *.txt *.adoc README CHANGES CHANGELOG NEWS");
}
