#include "check/cases.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

/* Links are followed, so this also ends a loop of them. */
#define MAX_DEPTH 16

enum role { ROLE_INPUT, ROLE_ANS, ROLE_OUT, ROLE_NONE };
static const char *const endings[] = { ".in", ".ans", ".out" };

struct case_file {
	char *path;
	char *name; /* relative to the top directory, and without its ending */
	enum role role;
};

struct search {
	size_t top_len;
	const struct strvec *skipped;
	bool has_skipped;
	struct buf found; /* struct case_file */
};

static enum role
role_of(const char *name)
{
	const char *ending = strrchr(name, '.');
	enum role role = 0;

	while (role < ROLE_NONE && !(ending && strcasecmp(ending, endings[role]) == 0))
		role++;
	return role;
}

static bool
is_skipped(const struct search *search, const struct stat *directory)
{
	struct stat other;

	for (size_t i = 0; search->skipped && i < search->skipped->count; i++)
		if (stat(search->skipped->at[i], &other) == 0 &&
		    other.st_dev == directory->st_dev && other.st_ino == directory->st_ino)
			return true;
	return false;
}

static int search_directory(struct search *, const char *path, int depth, struct error *);

static int
search_entry(struct search *search, const char *path, int depth, struct error *err)
{
	struct case_file file = { .role = role_of(path) };
	struct stat info;

	if (stat(path, &info) < 0)
		return file.role == ROLE_NONE ? 0 : fail_errno(err, "cannot read '%.800s'", path);
	if (S_ISDIR(info.st_mode) && !is_skipped(search, &info))
		return search_directory(search, path, depth + 1, err);
	if (S_ISDIR(info.st_mode)) {
		search->has_skipped = true;
		return 0;
	}
	if (file.role == ROLE_NONE)
		return 0;
	if (!S_ISREG(info.st_mode))
		return fail(err, "invalid_check", "the case '%.800s' is not a regular file", path);
	file.path = xformat("%s", path);
	file.name = xformat("%s", path + search->top_len + 1);
	*strrchr(file.name, '.') = '\0';
	buf_add(&search->found, &file, sizeof file);
	return 0;
}

static int
search_directory(struct search *search, const char *path, int depth, struct error *err)
{
	if (depth > MAX_DEPTH)
		return fail(err, "invalid_check",
		    "the cases lie more than %d directories deep at '%.800s'", MAX_DEPTH, path);

	DIR *listing = opendir(path);
	int status = 0;

	if (!listing)
		return fail_errno(err, "cannot read the directory of cases '%.800s'", path);
	for (const struct dirent *entry; status == 0 && (entry = readdir(listing));) {
		AUTO_FREE char *child = xformat("%s/%s", path, entry->d_name);

		/* Archives from macOS have a "._1.in" beside each "1.in". */
		if (*entry->d_name != '.')
			status = search_entry(search, child, depth, err);
	}
	closedir(listing);
	return status;
}

#define EACH_FOUND(file, search)                                                                   \
	for (struct case_file *file = (struct case_file *)(search)->found.data;                    \
	     (file) && (char *)(file) < (search)->found.data + (search)->found.len; (file)++)

static void
search_release(struct search *search)
{
	EACH_FOUND (file, search) {
		free(file->path);
		free(file->name);
	}
	buf_release(&search->found);
}

#define SEARCH_AUTO __attribute__((cleanup(search_release)))

static struct test_case *
add_case(struct cases *cases, bool hidden)
{
	if (cases->count == cases->room) {
		cases->room = 2 * cases->room + 16;
		cases->at = xrealloc(cases->at, cases->room * sizeof *cases->at);
	}
	cases->at[cases->count] = (struct test_case){ .hidden = hidden };
	return &cases->at[cases->count++];
}

static int
in_natural_order(const void *a, const void *b)
{
	const struct case_file *one = a, *other = b;
	int order = strverscmp(one->name, other->name);

	return order ? order : (int)one->role - (int)other->role;
}

/* The files are sorted, so an input comes just before its answers, of which .ans is the first. */
static int
pair_files(struct cases *cases, struct search *search, bool hidden, struct error *err)
{
	struct test_case *last = NULL;

	EACH_FOUND (file, search) {
		if (file->role == ROLE_INPUT) {
			last = add_case(cases, hidden);
			last->name = xformat("%s", file->name);
			last->input.path = xformat("%s", file->path);
		} else if (last && strcmp(last->name, file->name) == 0) {
			if (!last->answer.path)
				last->answer.path = xformat("%s", file->path);
		} else if (strcmp(strrchr(file->path, '/'), "/a.out") != 0) {
			return fail(err, "invalid_check",
			    "the answer '%.600s' has no input '%.600s.in'", file->path, file->name);
		}
	}
	return 0;
}

int
cases_add_directory(struct cases *cases, const char *path, bool hidden,
    const struct strvec *skipped, struct error *err)
{
	size_t first = cases->count, len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		len--;

	AUTO_FREE char *top = xformat("%.*s", (int)len, path);
	SEARCH_AUTO struct search search = { len, skipped };
	struct stat info;

	if (stat(top, &info) == 0 && is_skipped(&search, &info))
		return 0;
	if (search_directory(&search, top, 0, err) < 0)
		return -1;
	if (search.found.len)
		qsort(search.found.data, search.found.len / sizeof(struct case_file),
		    sizeof(struct case_file), in_natural_order);
	if (pair_files(cases, &search, hidden, err) < 0)
		return -1;
	if (cases->count == first && !search.has_skipped)
		return fail(err, "invalid_check",
		    "there are no cases in '%.800s'; a case is NAME.in with NAME.out or NAME.ans",
		    top);
	for (size_t i = first; i < cases->count && !cases->has_checker; i++)
		if (!cases->at[i].answer.path)
			return fail(err, "invalid_check",
			    "the input '%.600s' has no answer; add '%.300s.out' or '%.300s.ans', or give a --checker",
			    cases->at[i].input.path, cases->at[i].name, cases->at[i].name);
	return 0;
}

static struct case_text
text_at(jv item, const char *key)
{
	return (struct case_text){ NULL, json_has(item, key) ? json_string(item, key) : NULL,
		json_length(json_key(item, key)) };
}

int
cases_add_listed(struct cases *cases, jv listed, struct error *err)
{
	static const struct json_field fields[] = { { "stdin", JSON_STRING },
		{ "stdout", JSON_STRING }, { "hidden", JSON_BOOL }, { 0 } };

	if (json_expect(listed, JSON_ARRAY, "exec.cases", err) < 0)
		return -1;
	JSON_EACH (item, listed) {
		AUTO_FREE char *what = xformat("exec.cases[%d]", item.index);

		if (json_expect(item.value, JSON_OBJECT, what, err) < 0 ||
		    json_expect_only(item.value, fields, what, err) < 0)
			return -1;
		if (!json_has(item.value, "stdout") && !cases->has_checker)
			return fail(err, "invalid_record",
			    "'%s' needs 'stdout', the expected output, unless there is a --checker",
			    what);

		struct test_case *added =
		    add_case(cases, json_equal(json_key(item.value, "hidden"), jv_true()));

		added->input = text_at(item.value, "stdin");
		added->answer = text_at(item.value, "stdout");
	}
	return 0;
}

void
cases_release(struct cases *cases)
{
	for (size_t i = 0; i < cases->count; i++) {
		free(cases->at[i].name);
		free(cases->at[i].input.path);
		free(cases->at[i].answer.path);
	}
	free(cases->at);
	*cases = (struct cases){ 0 };
}

int
case_open(const struct case_text *text, struct case_reader *reader, struct error *err)
{
	char mark[2];

	*reader = (struct case_reader){ -1 };
	if (!text->path)
		return 0;
	if ((reader->fd = open(text->path, O_RDONLY | O_CLOEXEC)) < 0)
		return fail_errno(err, "cannot read '%.800s'", text->path);
	/* This is what `>` writes in Windows PowerShell. */
	if (pread(reader->fd, mark, 2, 0) == 2 &&
	    (memcmp(mark, "\xff\xfe", 2) == 0 || memcmp(mark, "\xfe\xff", 2) == 0))
		return fail(
		    err, "invalid_check", "'%.800s' is in UTF-16; save it as UTF-8", text->path);
	return 0;
}

/* Passes on the held bytes, except for a last CR if more may follow. */
static void
pass_held(struct case_reader *reader, bool more, struct buf *into)
{
	const char *at = reader->held.data, *end = at + reader->held.len;

	if (more && !reader->binary && at < end && end[-1] == '\r')
		end--;
	for (const char *pair; !reader->binary && (pair = memmem(at, end - at, "\r\n", 2));
	     at = pair + 1)
		buf_add(into, at, pair - at);
	buf_add(into, at, end - at);
	buf_drop_front(&reader->held, end - reader->held.data);
}

ssize_t
case_read(struct case_reader *reader, struct buf *into)
{
	struct buf *held = &reader->held;
	size_t before = into->len;

	for (ssize_t got = 1; got > 0 && into->len == before;) {
		if ((got = read_some(reader->fd, held)) < 0)
			return -1;
		if (!reader->started) {
			if (got > 0 && held->len < strlen(TEXT_BOM))
				continue;
			reader->started = true;
			reader->binary = memchr(held->data, '\0', held->len);
			if (!reader->binary && text_starts(buf_string(held), TEXT_BOM))
				buf_drop_front(held, strlen(TEXT_BOM));
		}
		pass_held(reader, got > 0, into);
	}
	return (ssize_t)(into->len - before);
}

void
case_reader_release(struct case_reader *reader)
{
	fd_close(&reader->fd);
	buf_release(&reader->held);
}
