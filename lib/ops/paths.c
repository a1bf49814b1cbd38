#include <string.h>

#include "ops/ops.h"

static int
find_paths(jv record, const char *fallback, struct strvec *paths, struct error *err)
{
	jv listed = json_at(record, "paths");

	for (size_t i = 0; i < tool_operands.count; i++)
		strvec_add(paths, tool_operands.at[i]);
	if (paths->count)
		return 0;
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

int
sbx_each_path(jv *record, struct sbx_path_work *work, struct error *err)
{
	STRVEC_AUTO struct strvec paths = { 0 };
	struct sbx box;
	int status = 0;

	if (sbx_find(*record, &box, err) < 0 ||
	    find_paths(*record, work->fallback, &paths, err) < 0)
		return -1;

	struct sbx_tally tally = { .items = jv_array() };

	for (size_t i = 0; status == 0 && i < paths.count; i++) {
		jv item = json_object("path", json_text(paths.at[i]));

		if ((status = sbx_check_path(paths.at[i], err)) == 0)
			status = work->on_path(work, &box, paths.at[i], &item, err);
		status = sbx_tally_add(&tally, item, status, err);
	}
	return sbx_tally_end(&tally, record, work->key, status, err);
}
