/* What paths alone tell: a file's kind, and which file an output or an import means. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pick/picking.h"
#include "sandbox/names.h"

static bool
is_among(const char *list, const char *word, size_t len)
{
	for (const char *at = list; len && (at = memmem(at, strlen(at), word, len)); at++)
		if (at > list && at[-1] == ' ' && at[len] == ' ')
			return true;
	return false;
}

static bool
is_test(const char *path)
{
	const char *name = basename(path);

	for (size_t len; path < name; path += len + 1)
		if (is_among(" test tests __tests__ spec t ", path, len = strcspn(path, "/")))
			return true;
	return text_starts(name, "test_") || text_starts(name, "test.") ||
	    text_starts(name, "tests.") || strstr(name, "_test.") || strstr(name, ".test.") ||
	    strstr(name, "_spec.") || strstr(name, ".spec.") || strstr(name, "Test.") ||
	    strstr(name, "Tests.");
}

static int
kind_of(const char *path)
{
	static const char code[] =
	    " py pyx c h cc cpp cxx hpp hh m go rs java kt scala cs fs js jsx mjs cjs ts tsx vue svelte "
	    "rb php pl pm t lua sh bash bats swift zig hs ml ex exs erl clj jl r R dart sql ";
	static const char other[] =
	    " png jpg jpeg gif ico svg pdf zip gz xz bz2 jar so o a pyc class "
	    "woff woff2 ttf mo lock map sum ";
	const char *dot = strrchr(basename(path), '.'), *extension = dot ? dot + 1 : "";

	if (is_among(other, extension, strlen(extension)) || strstr(path, ".min.") ||
	    strstr(path, "-lock."))
		return FILE_OTHER;
	return !is_among(code, extension, strlen(extension)) ? FILE_TEXT
	    : is_test(path)                                  ? FILE_TEST
	                                                     : FILE_CODE;
}

/* Returns the length of the path as an import spells it: no extension, and no "/__init__". */
static size_t
module_len(const char *path)
{
	const char *name = basename(path), *dot = strrchr(name, '.');
	size_t len = dot && dot > name ? (size_t)(dot - name) : strlen(name);

	return name > path && is_among(" __init__ index mod ", name, len)
	    ? (size_t)(name - 1 - path)
	    : name - path + len;
}

static const char *
last_part(const char *path, size_t len)
{
	const char *slash = memrchr(path, '/', len);

	return slash ? slash + 1 : path;
}

static struct buf
files_named_like(const struct picking *picking, const char *module, size_t len)
{
	const char *stem = last_part(module, len);
	const struct word *word = words_find(&picking->by_stem, stem, module + len - stem);

	return word ? word->items : (struct buf){ 0 };
}

void
paths_index(struct picking *picking)
{
	for (struct candidate *file = picking->files; file < picking->files + picking->count;
	     file++) {
		size_t len = module_len(file->path);
		const char *stem = last_part(file->path, len);

		file->kind = file->size > REPO_FILE_LIMIT ? FILE_OTHER : kind_of(file->path);
		buf_add(&words_add(&picking->by_stem, stem, file->path + len - stem)->items, &file,
		    sizeof(struct candidate *));
	}
}

static int
by_path(const void *path, const void *file)
{
	return strcmp(path, ((const struct candidate *)file)->path);
}

struct candidate *
paths_find(const struct picking *picking, const char *path)
{
	return bsearch(path, picking->files, picking->count, sizeof *picking->files, by_path);
}

static bool
ends_in_parts(const char *path, size_t len, const char *tail, size_t tail_len)
{
	return tail_len <= len && memcmp(path + len - tail_len, tail, tail_len) == 0 &&
	    (tail_len == len || path[len - tail_len - 1] == '/');
}

/* Compilers and test runners often name a file from its own directory. */
struct candidate *
paths_resolve(const struct picking *picking, const char *given, size_t len)
{
	AUTO_FREE char *copy = xformat("%.*s", (int)len, given), *plain = sbx_plain_path(copy);
	const char *path = *plain == '/' ? sbx_path_beneath(plain, picking->workdir) : plain;

	while (path && text_starts(path, "../"))
		path += strlen("../");

	struct candidate *found = path ? paths_find(picking, path) : NULL;

	if (found || !path || !strchr(path, '.'))
		return found;

	struct buf alike = files_named_like(picking, path, module_len(path));

	EACH (struct candidate *, file, alike)
		if (ends_in_parts((*file)->path, strlen((*file)->path), path, strlen(path))) {
			if (found)
				return NULL;
			found = *file;
		}
	return found;
}

static bool
has_part(const char *path, const char *part, size_t len)
{
	for (const char *slash; (slash = strchr(path, '/')); path = slash + 1)
		if ((size_t)(slash - path) == len && memcmp(path, part, len) == 0)
			return true;
	return false;
}

double
paths_closeness(const char *a, const char *b)
{
	int shared = 0, parts = 0;

	for (const char *slash; (slash = strchr(a, '/')); a = slash + 1)
		if (!is_among(" test tests src lib main ", a, slash - a)) {
			parts++;
			shared += has_part(b, a, slash - a);
		}
	return parts ? (double)shared / parts : 1;
}

static double
nearness(const struct candidate *from, const struct candidate *to)
{
	double both = paths_closeness(from->path, to->path) * paths_closeness(to->path, from->path);

	return 0.05 + both * both;
}

/* Files that the module may mean share the weight, and the nearer ones get more. */
static void
credit_module(const struct picking *picking, const struct candidate *from, const char *module,
    size_t len, double weight)
{
	struct buf alike = files_named_like(picking, module, len);
	double total = 0;

	for (int pass = 0; pass < 2; pass++)
		EACH (struct candidate *, each, alike) {
			struct candidate *file = *each;

			if (file == from || file->kind < FILE_CODE ||
			    !ends_in_parts(file->path, module_len(file->path), module, len))
				continue;
			if (pass == 0)
				total += nearness(from, file);
			else
				file->clue += weight * nearness(from, file) / total;
		}
}

void
paths_follow_test_name(const struct picking *picking, const struct candidate *test, double weight)
{
	const char *name = basename(test->path);
	size_t len = strcspn(name, ".");

	if (text_starts(name, "test_"))
		name += strlen("test_"), len -= strlen("test_");
	for (size_t cut = 4; cut <= 5 && cut < len; cut++)
		if (is_among(" _test _spec Test Tests ", name + len - cut, cut))
			len -= cut;

	AUTO_FREE char *private = xformat("_%.*s", (int)len, name);

	credit_module(picking, test, name, len, weight);
	credit_module(picking, test, private, len + 1, weight);
}

/* Rewrites a.b, a::b and ./a/b.js as a/b. */
static void
spell_as_path(struct buf *path, const char *module, size_t len)
{
	const char *dot = memrchr(module, '.', len);

	if (dot && is_among(" h hpp js mjs cjs ts php rb sh ", dot + 1, module + len - dot - 1))
		len = dot - module;
	for (const char *at = module, *end = module + len; at < end; at++)
		if (!strchr(".:/\\", *at))
			buf_add(path, at, 1);
		else if (path->len && path->data[path->len - 1] != '/')
			buf_add_string(path, "/");
}

static bool
is_import(const char *line, const char *end)
{
	const char *word = line;
	size_t len = next_name(&word, end);

	return is_among(" import from include use using require require_relative ", word, len) ||
	    memmem(line, end - line, "require(", strlen("require("));
}

static void
add_imported(struct words *modules, const char *line, const char *end)
{
	for (const char *at = line, *start; at < end; at++) {
		BUF_AUTO struct buf path = { 0 };

		for (start = at; at < end && (is_name_byte(*at) || strchr(".:/\\-", *at));)
			at++;
		spell_as_path(&path, start, at - start);
		if (path.len)
			words_add(modules, path.data, path.len);
	}
}

void
paths_follow_imports(const struct picking *picking, const struct candidate *from, double weight)
{
	WORDS_AUTO struct words modules = { 0 };

	for (int line = 1; line <= source_line_count(from) && modules.count < 1000; line++)
		if (is_import(source_line(from, line), source_line(from, line + 1)))
			add_imported(
			    &modules, source_line(from, line), source_line(from, line + 1));
	WORDS_EACH (module, &modules)
		credit_module(picking, from, module->text, module->len,
		    weight / sqrt(1 + (double)modules.count / 8));
}
