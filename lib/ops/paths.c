#include <string.h>

#include "base/text.h"
#include "ops/ops.h"

static int
find_paths(jv record, const char *fallback, struct strvec *paths, struct error *err)
{
	jv listed = json_at(record, "paths");

	if (!json_has(record, "paths")) {
		if (!fallback)
			return fail(err, "missing_field",
			    "no path is named; give operands, or 'paths' in the record");
		strvec_add(paths, fallback);
		return 0;
	}
	if (record_validate_paths(record, err) < 0)
		return -1;
	JSON_EACH (path, listed)
		strvec_add(paths, json_string(path.value, ""));
	return 0;
}

int
sbx_tally_add(struct sbx_tally *tally, jv item, int status, const struct error *err)
{
	if (status < 0 && !error_is_about_path(err)) {
		jv_free(item);
		return -1;
	}
	if (status < 0) {
		json_delete(&item, "size");
		json_set(&item, "error", json_text(err->code));
		if (tally->failures++ == 0)
			tally->first = *err;
	}
	JSON_EACH (each, item)
		json_push(&tally->items, jv_copy(each.value));
	if (json_is(item, JSON_OBJECT))
		json_push(&tally->items, jv_copy(item));
	jv_free(item);
	return 0;
}

int
sbx_tally_end(struct sbx_tally *tally, jv *record, const char *key, int status, struct error *err)
{
	json_set(record, key, json_take(&tally->items));
	if (status < 0 || tally->failures == 0)
		return status;
	if (tally->failures == 1)
		return fail(err, tally->first.code, "%s", tally->first.message);
	return fail(err, tally->first.code, "%s (and %d more; see '%s')", tally->first.message,
	    tally->failures - 1, key);
}

static int
tally_path(struct sbx_tally *tally, const struct sbx_path_work *work, jv item, int status,
    const struct error *err)
{
	if (status < 0 && work->optional && error_is(err, "file_not_found")) {
		say("warning: %s", err->message);
		json_delete(&item, "size");
		json_set(&item, "error", json_text(err->code));
		status = 0;
	}
	return sbx_tally_add(tally, item, status, err);
}

static int
work_on_path(const struct sbx *box, const char *path, struct sbx_path_work *work,
    struct sbx_tally *tally, struct error *err)
{
	jv item = json_object("path", json_text(path));
	int status =
	    sbx_check_path(path, err) < 0 ? -1 : work->on_path(work, box, path, &item, err);

	return tally_path(tally, work, item, status, err);
}

static int
work_on_pattern(const struct sbx *box, const char *pattern, struct sbx_path_work *work,
    struct sbx_tally *tally, struct error *err)
{
	MATCHES_AUTO struct sbx_matches matches = { 0 };

	if (sbx_check_path(pattern, err) < 0 || sbx_match(box, pattern, &matches, err) < 0)
		return tally_path(tally, work, json_object("path", json_text(pattern)), -1, err);
	for (size_t i = 0; i < matches.count; i++) {
		work->matched = matches.at[i].matched;
		work->is_first = i == 0;
		if (work_on_path(box, matches.at[i].path, work, tally, err) < 0)
			return -1;
	}
	return 0;
}

int
sbx_each_path_in(const struct sbx *box, jv *record, const struct strvec *given,
    struct sbx_path_work *work, struct error *err)
{
	STRVEC_AUTO struct strvec listed = { 0 };
	const struct strvec *paths = given->count ? given : &listed;
	int status = 0;

	if (!given->count && find_paths(*record, work->fallback, &listed, err) < 0)
		return -1;

	struct sbx_tally tally = { .items = jv_array() };

	work->is_first = true;
	for (size_t i = 0; status == 0 && i < paths->count; i++)
		status = given->count && work->expands
		    ? work_on_pattern(box, paths->at[i], work, &tally, err)
		    : work_on_path(box, paths->at[i], work, &tally, err);
	return sbx_tally_end(&tally, record, work->key, status, err);
}

int
sbx_each_path(jv *record, struct sbx_path_work *work, struct error *err)
{
	struct sbx box;

	return sbx_find(*record, &box, err) < 0
	    ? -1
	    : sbx_each_path_in(&box, record, &tool_operands, work, err);
}
