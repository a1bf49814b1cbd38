#include "sandbox/upload.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/names.h"

struct listed_file {
	size_t name; /* an offset into the upload's names, so it also gives the walk's order */
	size_t rank;
	long long size;
};

const char *const upload_generated_names[] = { ".git", ".hg", ".svn", ".jj", "__pycache__",
	"node_modules", ".venv", "venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
	NULL };

bool
upload_is_generated(const char *path)
{
	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		for (const char *const *name = upload_generated_names; *name; name++)
			if (strlen(*name) == len && memcmp(*name, path, len) == 0)
				return true;
	}
	return false;
}

static bool
is_excluded(const struct upload *upload, const char *path)
{
	if (!upload->excluded.count || !upload->real_path || !*path)
		return false;

	AUTO_FREE char *whole = sbx_join(upload->real_path, path);

	for (size_t i = 0; i < upload->excluded.count; i++)
		if (strcmp(whole, upload->excluded.at[i]) == 0)
			return true;
	return false;
}

/*
 * A file's rank grows with its depth and with its position in its directory, so that no single
 * directory fills a short list.
 */
static void
list_entry(struct upload *upload, const struct tree_entry *entry)
{
	size_t depth = 0, none = 0;

	for (const char *at = entry->path; *at; at++)
		depth += *at == '/';
	buf_resize(&upload->counts,
	    upload->counts.len / sizeof none > depth ? (depth + 1) * sizeof none
	                                             : upload->counts.len);
	while (upload->counts.len / sizeof none <= depth)
		buf_add(&upload->counts, &none, sizeof none);
	if (entry->type != TREE_FILE || !*entry->path || upload_is_generated(entry->path))
		return;

	size_t place = ++((size_t *)upload->counts.data)[depth];
	struct listed_file file = { upload->names.len, place * (depth + 1), entry->size };

	buf_add(&upload->listed, &file, sizeof file);
	buf_add(&upload->names, entry->path, strlen(entry->path) + 1);
}

#define UPLOAD_OF(sink) ((struct upload *)((char *)(sink)-offsetof(struct upload, filter)))

static int
filter_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct upload *upload = UPLOAD_OF(sink);
	const char *slash = strrchr(entry->path, '/');
	bool secret = text_starts(slash ? slash + 1 : entry->path, ".env");

	if (entry->type == TREE_SPECIAL && !*entry->path)
		return fail(
		    err, "invalid_path", "'%.800s' is not a file or a directory", upload->path);
	if (is_excluded(upload, entry->path))
		return TREE_SKIP;
	if (!secret && entry->type != TREE_SPECIAL) {
		list_entry(upload, entry);
		return upload->next->entry(upload->next, entry, err);
	}

	AUTO_FREE char *whole = sbx_join(upload->path, entry->path);

	if (!upload->quiet)
		say("skipped '%s': %s", whole,
		    secret ? "it may hold keys; name it as an operand to send it"
		           : "a special file");
	json_push(&upload->skipped, json_text(entry->path));
	return TREE_SKIP;
}

static int
filter_data(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	struct upload *upload = UPLOAD_OF(sink);

	upload->size += (long long)len;
	return upload->next->data(upload->next, bytes, len, err);
}

static int
feed(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	struct upload *upload = (struct upload *)source;

	upload->next = sink;
	return tree_walk(upload->path, TREE_ANY_DEPTH, &upload->filter, err);
}

struct upload
upload_of(const char *host_path, const struct strvec *excluded)
{
	struct upload upload = { .source = { feed },
		.filter = { filter_entry, filter_data },
		.path = host_path,
		.real_path = excluded->count ? realpath(host_path, NULL) : NULL,
		.skipped = jv_null() };

	for (size_t i = 0; i < excluded->count; i++) {
		char *real = realpath(excluded->at[i], NULL);

		if (real)
			strvec_add(&upload.excluded, real);
	}
	return upload;
}

static int
by_walk(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;

	return (a->name > b->name) - (a->name < b->name);
}

static int
by_rank(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;

	return a->rank == b->rank ? by_walk(a, b) : a->rank > b->rank ? 1 : -1;
}

jv
upload_item(struct upload *upload, const char *guest_path, size_t most_files)
{
	struct listed_file *files = (struct listed_file *)upload->listed.data;
	size_t count = upload->listed.len / sizeof *files;
	jv named = jv_null();

	if (count > most_files) {
		qsort(files, count, sizeof *files, by_rank);
		qsort(files, most_files, sizeof *files, by_walk);
	}
	for (size_t i = 0; i < count && i < most_files; i++)
		json_push(&named,
		    json_object("path", json_text(upload->names.data + files[i].name), "size",
		        json_count(files[i].size)));
	return json_object("path", json_text(guest_path), "size", json_count(upload->size),
	    "skipped", jv_copy(upload->skipped), "files", named, "unlisted",
	    count > most_files ? json_count((long long)(count - most_files)) : jv_null());
}

void
upload_release(struct upload *upload)
{
	for (size_t i = 0; i < upload->excluded.count; i++)
		free((char *)upload->excluded.at[i]);
	strvec_release(&upload->excluded);
	free(upload->real_path);
	json_release(&upload->skipped);
	buf_release(&upload->listed);
	buf_release(&upload->names);
	buf_release(&upload->counts);
}
