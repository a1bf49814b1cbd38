#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pick/picking.h"
#include "record/record.h"
#include "sandbox/names.h"

#define NAMED_BY_USER 12.0 /* on the scale of clues.c */
#define SMALLEST_MAP 600
#define LARGEST_MAP 20000

/* A path that is not UTF-8 cannot stand in a record. */
static void
add_candidates(struct picking *picking, jv record)
{
	static const char *const lists[] = { "files", "sbx_edit.originals" };
	const struct repo *repo = picking->repo;

	picking->files = xrealloc(NULL, (repo->count + 1) * sizeof *picking->files);
	for (const struct repo_file *file = repo->files; file < repo->files + repo->count; file++)
		if (file->type == TREE_FILE && !file->is_key &&
		    !file->path[text_valid_len(file->path, strlen(file->path))])
			picking->files[picking->count++] =
			    (struct candidate){ file->path, file->size };
	paths_index(picking);
	for (size_t i = 0; i < COUNT(lists); i++)
		JSON_EACH (entry, json_at(record, lists[i])) {
			struct candidate *file =
			    paths_find(picking, json_string(entry.value, "path"));

			if (file)
				file->is_held = true;
		}
}

/* A name is a path from the repository's root, or else a path of the host that leads into it. */
static char *
path_in_repo(const struct picking *picking, const char *name)
{
	AUTO_FREE char *plain = sbx_plain_path(name), *real = realpath(name, NULL);
	const char *root = picking->repo->root, *rest = sbx_path_beneath(real ? real : plain, root);

	return xformat("%s", rest && !repo_find(picking->repo, plain) ? rest : plain);
}

static int
mark_named(struct picking *picking, const char *name, struct error *err)
{
	AUTO_FREE char *path = path_in_repo(picking, name);
	struct candidate *file = paths_find(picking, path);
	JSON_AUTO jv entry = jv_null();
	int found = repo_load(picking->repo, path, &entry, err);

	if (found < 0)
		return fail(err, err->code, "--file: %s", err->message);
	if (found && !(file && source_load(picking, file)))
		return fail(err, "invalid_path", "--file: '%.800s' is not text", path);
	if (!found)
		say("warning: --file '%s' does not exist yet", path);
	if (file) {
		file->is_named = true;
		file->clue = NAMED_BY_USER;
	}
	return 0;
}

static void
release(struct picking *picking)
{
	for (struct candidate *file = picking->files; file < picking->files + picking->count;
	     file++) {
		EACH (struct symbol, symbol, file->symbols)
			free(symbol->name);
		buf_release(&file->frames);
		buf_release(&file->text);
		buf_release(&file->lines);
		buf_release(&file->symbols);
		buf_release(&file->pieces);
	}
	free(picking->files);
	words_release(&picking->by_stem);
	words_release(&picking->names);
	buf_release(&picking->query);
	buf_release(&picking->best);
}

static void
fill_record(struct picking *picking, long long budget, jv *record)
{
	jv about = jv_copy(json_at(*record, "sbx_repo")),
	   excerpts = jv_copy(json_at(about, "excerpts")), picked = jv_array();
	long long limit = budget / 8;
	BUF_AUTO struct buf map = { 0 };

	choose_files(picking, budget, record, &excerpts);
	EACH (struct candidate *, file, picking->best)
		if ((*file)->is_taken)
			json_push(&picked, json_text((*file)->path));
	json_set(&about, "picked", picked);
	map_describe(picking,
	    limit < SMALLEST_MAP      ? SMALLEST_MAP
	        : limit > LARGEST_MAP ? LARGEST_MAP
	                              : limit,
	    &map);
	json_set(&about, "map", json_bytes(map.data, map.len));
	if (!json_length(excerpts))
		json_release(&excerpts);
	json_set(&about, "excerpts", excerpts);
	json_set(record, "sbx_repo", about);
}

int
pick(struct repo *repo, const struct pick_request *request, jv *record, struct error *err)
{
	static const struct json_field fields[] = { { "sbx_repo", JSON_OBJECT },
		{ "sbx_repo.excerpts", JSON_OBJECT }, { "sbx_repo.picked", JSON_ARRAY }, { 0 } };
	__attribute__((cleanup(release))) struct picking picking = { repo, sbx_workdir(*record) };

	if (record_validate_task(*record, err) < 0 || record_validate_files(*record, err) < 0 ||
	    record_validate_originals(*record, err) < 0 ||
	    json_expect_fields(*record, fields, "", err) < 0 ||
	    again_forget_pick(repo, record, err) < 0)
		return -1;
	add_candidates(&picking, *record);
	for (size_t i = 0; i < request->named.count; i++)
		if (mark_named(&picking, request->named.at[i], err) < 0)
			return -1;
	clues_gather(&picking, *record);
	survey_files(&picking);
	outline_files(&picking);
	if (rank_pieces(&picking, err) < 0)
		return -1;
	fill_record(&picking, request->budget, record);
	return 0;
}
