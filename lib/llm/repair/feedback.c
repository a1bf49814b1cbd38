/* Tells the model what has happened since its last reply. */
#include <string.h>

#include "base/text.h"
#include "llm/prompt.h"
#include "llm/repair/repair.h"
#include "llm/task/evidence.h"

static void
set_ignored(jv *values, jv record, bool applies)
{
	BUF_AUTO struct buf list = { 0 };

	JSON_EACH (path, json_at(record, "solution.ignored"))
		buf_format(&list, "%s%s", path.index ? ", " : "", json_string(path.value, ""));
	evidence_set(values, "ignored", list.data, applies ? list.len : 0, 1000);
}

int
feedback_text(
    jv record, const char *refusal, long long steps, int shrink_level, jv *text, struct error *err)
{
	JSON_AUTO jv values = evidence_values(record, shrink_level);
	BUF_AUTO struct buf filled = { 0 };
	bool explored = record_result_stage(record) == STAGE_EXPLORE;
	bool begun = json_has(record, "sbx_edit.turns"), checked = !explored && !refusal;
	bool is_new_task =
	    begun && !json_equal(json_at(record, "task"), json_at(record, "sbx_edit.task"));
	/* A command's ending says all that its verdict would. */
	bool has_reason = checked && !record_verdict_is_finish(record) &&
	    (json_has(record, "result.check.summary") || !json_has(record, "result") ||
	        record_run_passed(record));
	const char *reason = !has_reason
	    ? ""
	    : json_string(record,
	          json_has(record, "verdict") ? "verdict.explanation" : "result.check.summary");

	evidence_set(&values, "reason", reason, strlen(reason), 4000 >> shrink_level);
	set_ignored(&values, record, checked);
	json_set(&values, "refusal", json_text(refusal ? refusal : ""));
	json_set(&values, "checked", jv_bool(checked));
	json_set(&values, "untouched", jv_bool(!explored && !json_has(record, "solution.patch")));
	json_set(&values, "new_task", json_text(is_new_task ? json_string(record, "task") : ""));
	json_set(&values, "out_of_steps",
	    jv_bool(explored && json_number(record, "sbx_edit.steps") >= (double)steps));
	json_set(&values, "again", jv_bool((begun || refusal) && !explored));
	if (prompt_render("edit", "feedback", values, &filled, &(size_t){ 0 }, err) < 0)
		return -1;

	AUTO_FREE char *trimmed = text_trim(buf_string(&filled), filled.len);

	json_replace(text, json_text(*trimmed || !begun ? trimmed : "Go on."));
	return 0;
}
