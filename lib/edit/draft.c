#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "edit/draft.h"
#include "edit/path.h"
#include "record/record.h"

const char *
draft_keep(struct draft *draft, const char *bytes, size_t len)
{
	char *copy = xrealloc(NULL, len + 1);

	memcpy(copy, bytes, len);
	copy[len] = '\0';
	strvec_add(&draft->owned, copy);
	return copy;
}

int
draft_spend(struct draft *draft, size_t lines)
{
	draft->work += lines;
	if (draft->work > WORK_LIMIT)
		return refuse(draft,
		    "the edits take too long to place in files of this size; send fewer, with lines that occur only once");
	return 0;
}

int
draft_spend_on_whole(struct draft *draft, const struct file *file, struct lines lines)
{
	return draft_spend(draft, 50 * (file->lines.count + lines.count));
}

static struct file *
known(const struct draft *draft, const char *path)
{
	jv place = json_key(draft->index, path);

	return json_is(place, JSON_NUMBER) ? draft->files[(size_t)json_number(place, "")] : NULL;
}

static struct file *
add(struct draft *draft, const char *path, jv entry)
{
	struct file *file = xrealloc(NULL, sizeof *file);

	*file = (struct file){ draft_keep(draft, path, strlen(path)), jv_copy(entry),
		jv_copy(entry), jv_copy(entry) };
	json_set(&draft->index, path, json_count((long long)draft->count));
	if ((draft->count & (draft->count + 1)) == 0)
		draft->files =
		    xrealloc(draft->files, 2 * (draft->count + 1) * sizeof(struct file *));
	return draft->files[draft->count++] = file;
}

/* A record that was written by hand may spell a path in another way, or have one out of reach. */
static struct file *
add_listed(struct draft *draft, jv entry)
{
	BUF_AUTO struct buf plain = { 0 };
	const char *path = json_string(entry, "path");
	struct error unused;

	if (path_make_plain(path, &plain, &unused) == 0)
		path = buf_string(&plain);

	struct file *file = known(draft, path);

	return file ? file : add(draft, path, jv_null());
}

static int
validate(jv entry, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (!*json_string(entry, "path"))
		return fail(err, "invalid_record", "a file to edit has no 'path'");
	if (json_has(entry, "base64") && entry_bytes(entry, &bytes) < 0)
		return fail(err, "invalid_record", "the 'base64' of '%.800s' is malformed",
		    json_string(entry, "path"));
	return 0;
}

int
draft_open(struct draft *draft, jv record, const struct edit_rules *rules, struct error *err)
{
	*draft =
	    (struct draft){ rules, err, .index = jv_object(), .task = json_string(record, "task") };
	if (record_validate_files(record, err) < 0)
		return -1;
	JSON_EACH (entry, json_at(record, "files")) {
		if (validate(entry.value, err) < 0)
			return -1;

		struct file *file = add_listed(draft, entry.value);

		json_replace(&file->original, jv_copy(entry.value));
		json_replace(&file->before, jv_copy(entry.value));
		json_replace(&file->entry, jv_copy(entry.value));
		file->shown = true;
	}
	JSON_EACH (entry, json_at(record, "sbx_edit.originals")) {
		if (validate(entry.value, err) < 0)
			return -1;

		struct file *file = add_listed(draft, entry.value);
		bool existed = json_has(entry.value, "text") || json_has(entry.value, "base64");

		json_replace(&file->original, existed ? jv_copy(entry.value) : jv_null());
		file->listed = true;
	}
	return 0;
}

void
draft_release(struct draft *draft)
{
	for (size_t i = 0; i < draft->count; i++) {
		struct file *file = draft->files[i];

		json_release(&file->original);
		json_release(&file->before);
		json_release(&file->entry);
		lines_release(&file->lines);
		free(file);
	}
	for (size_t i = 0; i < draft->owned.count; i++)
		free((char *)draft->owned.at[i]);
	strvec_release(&draft->owned);
	json_release(&draft->index);
	free(draft->files);
}

int
draft_at(struct draft *draft, const char *path, struct file **file)
{
	BUF_AUTO struct buf plain = { 0 };
	JSON_AUTO jv entry = jv_null();
	const struct edit_rules *rules = draft->rules;

	if (path_make_plain(path, &plain, draft->err) < 0)
		return -1;
	path = buf_string(&plain);
	if ((*file = known(draft, path)))
		return 0;
	if (text_starts(path, RECORD_RUNNERS))
		return refuse(
		    draft, "'%.300s' lies in %s, which is reserved", path, RECORD_RUNNERS);
	if (++draft->named > FILE_LIMIT)
		return refuse(draft, "the reply names more than %d files", FILE_LIMIT);
	if (rules->load && rules->load(rules, path, &entry, draft->err) < 0)
		return refuse(draft, "a file cannot be edited: %.1400s", draft->err->message);
	*file = add(draft, path, entry);
	return 0;
}

/* Returns the only shown file whose path ends with this one, or NULL. */
static struct file *
shown_by_ending(const struct draft *draft, const char *path)
{
	AUTO_FREE char *ending = xformat("/%s", path);
	struct file *found = NULL;

	for (size_t i = 0; i < draft->count; i++) {
		struct file *file = draft->files[i];

		if (!file->shown || !file_exists(file) ||
		    !line_ends((struct line){ file->path, strlen(file->path) }, ending))
			continue;
		if (found)
			return NULL;
		found = file;
	}
	return found;
}

int
draft_find(struct draft *draft, const char *name, struct file **file)
{
	struct file *other = NULL;

	if (draft_at(draft, name, file) < 0 || draft_spend(draft, draft->count) < 0)
		return -1;
	if (file_exists(*file))
		return 0;
	if ((*file)->moved_to)
		other = (*file)->moved_to;
	else if ((*file)->listed || jv_get_kind((*file)->before) != JV_KIND_NULL)
		return 0;
	else if (!path_fits((*file)->path, "[ab]/*"))
		other = shown_by_ending(draft, (*file)->path);
	else if (draft_at(draft, (*file)->path + 2, &other) < 0)
		other = NULL;
	if (other && file_exists(other))
		*file = other;
	return 0;
}

int
draft_find_existing(struct draft *draft, const char *name, struct file **file)
{
	if (draft_find(draft, name, file) < 0)
		return -1;
	if (!file_exists(*file))
		return refuse(draft,
		    "there is no file '%.300s'; give the path from the repository's root",
		    (*file)->path);
	return 0;
}

bool
draft_ignores(struct draft *draft, struct file *file)
{
	if (!draft->rules->keep_tests || !protect_covers(draft->rules, file))
		return false;
	return file->ignored = true;
}

/* No lines confirm which file is to be deleted or renamed, so a part of its path is not enough. */
static int
find_in_full(struct draft *draft, const char *name, struct file **file)
{
	if (draft_find_existing(draft, name, file) < 0)
		return -1;
	if (strlen((*file)->path) > strlen(name) && *file == shown_by_ending(draft, name))
		return refuse(draft, "there is no file '%.300s'; if you mean '%.300s', say so",
		    name, (*file)->path);
	return 0;
}

int
draft_delete(struct draft *draft, const char *name)
{
	struct file *file;

	/* A model may well rename a file, and then delete its old name for good measure. */
	if (draft_at(draft, name, &file) == 0 && file->moved_to && !file_exists(file))
		return 0;
	if (find_in_full(draft, name, &file) < 0)
		return -1;
	if (!draft_ignores(draft, file))
		file_set_entry(file, jv_null());
	return 0;
}

int
draft_rename(struct draft *draft, const char *from, const char *to)
{
	struct file *old, *new;

	if (find_in_full(draft, from, &old) < 0 || draft_at(draft, to, &new) < 0)
		return -1;
	if (old == new)
		return 0;
	if (draft_ignores(draft, old) || draft_ignores(draft, new)) {
		/* Later edits that use the new name then reach the file where it is. */
		new->moved_to = old;
		return 0;
	}
	if (file_exists(new))
		return refuse(draft, "'%.300s' cannot be renamed to '%.300s', which exists already",
		    old->path, new->path);
	if (draft_spend(draft, old->lines.count) < 0)
		return -1;
	file_flush(old);
	file_set_entry(new, jv_copy(old->entry));
	json_set(&new->entry, "path", json_text(new->path));
	file_set_entry(old, jv_null());
	old->moved_to = new;
	return 0;
}

static bool
is_new(const struct file *file)
{
	return file_exists(file) && !json_is(file->before, JSON_OBJECT);
}

static int
check_place(struct draft *draft, const struct file *file)
{
	for (const char *at = file->path; *at; at++) {
		if (is_new(file) && ((unsigned char)*at < ' ' || *at == 0x7f))
			return refuse(
			    draft, "the name of a new file has a control character in it");
		if (*at != '/')
			continue;

		AUTO_FREE char *directory = xformat("%.*s", (int)(at - file->path), file->path);
		const struct file *above = known(draft, directory);

		if (above && file_exists(above) && (is_new(file) || is_new(above)))
			return refuse(draft,
			    "'%.300s' cannot be both a file and the directory of '%.300s'",
			    directory, file->path);
	}
	return 0;
}

int
draft_settle(struct draft *draft)
{
	for (size_t i = 0; i < draft->count; i++) {
		file_flush(draft->files[i]);
		if (draft->rules->keep_tests)
			protect_settings(draft->rules, draft->files[i]);
	}
	for (size_t i = 0; i < draft->count; i++)
		if (file_exists(draft->files[i]) && check_place(draft, draft->files[i]) < 0)
			return -1;
	return 0;
}

void
draft_store(struct draft *draft, jv *record)
{
	jv files = jv_array(), originals = jv_array();
	jv edit = jv_copy(json_key(*record, "sbx_edit"));

	for (size_t i = 0; i < draft->count; i++) {
		struct file *file = draft->files[i];

		file->listed |= !entry_same(file->before, file->entry);
		if (file_exists(file) && (file->shown || file->listed))
			json_push(&files, jv_copy(file->entry));
		if (file->listed)
			json_push(&originals,
			    json_is(file->original, JSON_OBJECT)
			        ? jv_copy(file->original)
			        : json_object("path", json_text(file->path)));
	}
	json_set(&edit, "originals", originals);
	json_set(record, "files", files);
	json_set(record, "sbx_edit", edit);
}
