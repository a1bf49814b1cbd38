/* Takes back an earlier pick, since the repository may have changed after it. */
#include "pick/picking.h"
#include "record/record.h"

static bool
have_same_bytes(jv a, jv b)
{
	return json_equal(json_at(a, "text"), json_at(b, "text")) &&
	    json_equal(json_at(a, "base64"), json_at(b, "base64"));
}

/* Returns 1 if the repository has all of the edits, and 0 if they still apply to it. */
static int
are_edits_applied(struct repo *repo, jv record, struct error *err)
{
	JSON_AUTO jv files = record_files_by_path(json_at(record, "files"));
	const char *changed = NULL;
	bool has_all = true;

	JSON_EACH (original, json_at(record, "sbx_edit.originals")) {
		const char *path = json_string(original.value, "path");
		JSON_AUTO jv now = jv_null();

		/* An edit may put a directory in the place of a file. */
		if (repo_load(repo, path, &now, err) < 0 && !error_is(err, "is_directory") &&
		    !error_is(err, "invalid_path"))
			return fail(err, err->code, "the record has edits, but %s", err->message);
		has_all &= have_same_bytes(now, json_key(files, path));
		if (!have_same_bytes(now, original.value))
			changed = path;
	}
	if (changed && !has_all)
		return fail(err, "conflict",
		    "'%.800s' has changed since the record's edits were made; start from its task alone",
		    changed);
	return changed != NULL;
}

int
again_forget_pick(struct repo *repo, jv *record, struct error *err)
{
	if (!json_has(*record, "sbx_repo.picked"))
		return 0;

	int applied = are_edits_applied(repo, *record, err);

	if (applied < 0)
		return -1;

	jv originals = json_at(*record, "sbx_edit.originals");
	JSON_AUTO jv edited = record_files_by_path(originals), picked = jv_object();
	jv files = jv_array(), about = jv_copy(json_at(*record, "sbx_repo")), excerpts = jv_null();

	JSON_EACH (path, json_at(about, "picked"))
		json_set(&picked, json_string(path.value, ""), jv_true());
	JSON_EACH (file, json_at(*record, "files")) {
		const char *path = json_string(file.value, "path");

		if (json_has(json_key(edited, path), "") ? !applied
		                                         : !json_has(json_key(picked, path), "")) {
			json_push(&files, jv_copy(file.value));
			json_set(
			    &excerpts, path, jv_copy(json_key(json_at(about, "excerpts"), path)));
		}
	}
	json_set(&about, "excerpts", excerpts);
	json_set(record, "sbx_repo", about);
	json_set(record, "files", files);
	/* The conversation was about the old files, so it starts again. */
	json_set(record, "sbx_edit",
	    applied || !json_length(originals) ? jv_null()
	                                       : json_object("originals", jv_copy(originals)));
	if (applied)
		json_delete(record, "solution");
	return 0;
}
