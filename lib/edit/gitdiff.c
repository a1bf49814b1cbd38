/* Writes the draft as a diff that `git apply` accepts. */
#include <stdlib.h>
#include <string.h>

#include "edit/draft.h"

#define CONTEXT 3
/* With more deleted and new files than this, only the renames of the last reply are shown. */
#define RENAME_SEARCH_LIMIT 20

/* One side of a file's diff.  The path is set even where there is no file. */
struct version {
	const char *path;
	jv entry;
	struct buf bytes;
	struct lines lines;
};

static void
version_release(struct version *version)
{
	buf_release(&version->bytes);
	lines_release(&version->lines);
}

#define VERSION_AUTO __attribute__((cleanup(version_release)))

static struct version
version_of(const char *path, jv entry)
{
	struct version version = { path, entry };

	entry_bytes(entry, &version.bytes);
	lines_split_raw(&version.lines, buf_string(&version.bytes), version.bytes.len);
	return version;
}

static bool
needs_escape(unsigned char c)
{
	return c < ' ' || c >= 0x7f || c == '"' || c == '\\';
}

static void
add_path(struct buf *out, const char *before, const char *prefix, const char *path)
{
	bool quoted = false;

	for (const char *at = path; *at; at++)
		quoted |= needs_escape(*at) || (*at == ' ' && (at == path || !at[1]));
	buf_format(out, "%s%s%s", before, quoted ? "\"" : "", prefix);
	for (const char *at = path; *at; at++)
		if (*at == '"' || *at == '\\')
			buf_format(out, "\\%c", *at);
		else if (needs_escape(*at))
			buf_format(out, "\\%03o", (unsigned char)*at);
		else
			buf_add(out, at, 1);
	buf_add_string(out, quoted ? "\"" : "");
}

static void
add_label(struct buf *out, const char *mark, const char *prefix, const struct version *version)
{
	if (!json_is(version->entry, JSON_OBJECT)) {
		buf_format(out, "%s/dev/null\n", mark);
		return;
	}
	add_path(out, mark, prefix, version->path);
	/* The tab tells patch(1) where a name with spaces ends. */
	buf_add_string(out, strchr(version->path, ' ') ? "\t\n" : "\n");
}

static void
add_lines(struct buf *out, const char *mark, struct lines lines, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		buf_add_string(out, mark);
		buf_add(out, lines.at[i].text, lines.at[i].len);
		if (!line_ends(lines.at[i], "\n"))
			buf_add_string(out, "\n\\ No newline at end of file\n");
	}
}

static void
add_range(struct buf *out, const char *mark, size_t from, size_t to)
{
	buf_format(out, "%s%zu", mark, from + (to > from));
	if (to - from != 1)
		buf_format(out, ",%zu", to - from);
}

static size_t
context(size_t available)
{
	return available < CONTEXT ? available : CONTEXT;
}

static void
add_hunks(struct buf *out, struct lines old, struct lines new)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);
	struct change next = { 0 };

	for (bool more = lines_next_change(old, new, kept, &next); more;) {
		BUF_AUTO struct buf body = { 0 };
		struct change first = next, last;
		size_t before = context(first.old_from), done = first.old_from - before;

		do {
			last = next;
			add_lines(&body, " ", old, done, last.old_from);
			add_lines(&body, "-", old, last.old_from, last.old_to);
			add_lines(&body, "+", new, last.new_from, last.new_to);
			done = last.old_to;
			more = lines_next_change(old, new, kept, &next);
		} while (more && next.old_from - done <= (size_t)2 * CONTEXT);

		size_t after = context(old.count - done);

		add_lines(&body, " ", old, done, done + after);
		add_range(out, "@@ -", first.old_from - before, last.old_to + after);
		add_range(out, " +", first.new_from - before, last.new_to + after);
		buf_add_string(out, " @@\n");
		buf_add(out, body.data, body.len);
	}
}

static const char *
git_mode(jv entry)
{
	return entry_is_executable(entry) ? "100755" : "100644";
}

static void
add_file(struct buf *out, const struct file *from, const struct file *to)
{
	VERSION_AUTO struct version old = version_of(from->path, from->original);
	VERSION_AUTO struct version new = version_of(to->path, to->entry);

	add_path(out, "diff --git ", "a/", old.path);
	add_path(out, " ", "b/", new.path);
	if (!json_is(old.entry, JSON_OBJECT))
		buf_format(out, "\nnew file mode %s", git_mode(new.entry));
	else if (!json_is(new.entry, JSON_OBJECT))
		buf_format(out, "\ndeleted file mode %s", git_mode(old.entry));
	else if (entry_is_executable(old.entry) != entry_is_executable(new.entry))
		buf_format(
		    out, "\nold mode %s\nnew mode %s", git_mode(old.entry), git_mode(new.entry));
	if (from != to) {
		add_path(out, "\nrename from ", "", old.path);
		add_path(out, "\nrename to ", "", new.path);
	}
	buf_add_string(out, "\n");
	if (lines_equal(old.lines, new.lines))
		return;
	add_label(out, "--- ", "a/", &old);
	add_label(out, "+++ ", "b/", &new);
	add_hunks(out, old.lines, new.lines);
}

static bool
is_deleted(const struct file *file)
{
	return json_is(file->original, JSON_OBJECT) && !file_exists(file);
}

static bool
is_added(const struct file *file)
{
	return !json_is(file->original, JSON_OBJECT) && file_exists(file);
}

/* Like git, this calls it a rename if half of the lines stay.  The result is the same either way.
 */
static bool
is_mostly_kept(const struct file *from, const struct file *to)
{
	VERSION_AUTO struct version old = version_of(from->path, from->original);
	VERSION_AUTO struct version new = version_of(to->path, to->entry);
	size_t shared = lines_shared(old.lines, new.lines);

	return shared && 2 * shared >= old.lines.count && 2 * shared >= new.lines.count;
}

/* Returns, for each file, the index of the other end of its rename, or its own. */
static size_t *
pair_renames(struct file **files, size_t count)
{
	size_t *partner = xrealloc(NULL, (count + 1) * sizeof *partner), ends = 0;

	for (size_t i = 0; i < count; i++) {
		partner[i] = i;
		ends += is_deleted(files[i]) || is_added(files[i]);
	}
	for (size_t i = 0; i < count; i++) {
		const struct file *moved_to = files[i]->moved_to;

		if (!is_deleted(files[i]) || (!moved_to && ends > RENAME_SEARCH_LIMIT))
			continue;
		for (size_t j = 0; j < count && partner[i] == i; j++)
			if (partner[j] == j && (!moved_to || moved_to == files[j]) &&
			    is_added(files[j]) &&
			    (moved_to || is_mostly_kept(files[i], files[j]))) {
				partner[i] = j;
				partner[j] = i;
			}
	}
	return partner;
}

static int
by_path(const void *a, const void *b)
{
	return strcmp((*(struct file *const *)a)->path, (*(struct file *const *)b)->path);
}

void
draft_diff(struct draft *draft, struct buf *out)
{
	AUTO_FREE struct file **files = xrealloc(NULL, (draft->count + 1) * sizeof(struct file *));
	size_t count = 0;

	for (size_t i = 0; i < draft->count; i++)
		if (!entry_same(draft->files[i]->original, draft->files[i]->entry))
			files[count++] = draft->files[i];
	qsort(files, count, sizeof(struct file *), by_path);

	AUTO_FREE size_t *partner = pair_renames(files, count);

	for (size_t i = 0; i < count; i++)
		if (partner[i] == i || is_added(files[i]))
			add_file(out, files[partner[i]], files[i]);
}
