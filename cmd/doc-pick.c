/* doc-pick: add the passages of the documentation that fit the record's task and its last error. */
#include <string.h>

#include "base/text.h"
#include "doc/doc.h"
#include "ops/registry.h"
#include "record/record.h"
#include "tool/tool.h"

/* An error's message is at the end of a traceback. */
#define COMPLAINT_SIZE 300

static struct doc_index *passages;
static long long budget = 30000;

static const struct cli_option options[] = {
	{ "budget", 0, "N", "fill this many characters (30000)", .count = &budget },
	{ 0 },
};

static int
work(jv *record, struct error *err)
{
	const char *task = json_string(*record, "task"),
	           *output = json_string(*record, "result.stderr");
	size_t len = record_run_passed(*record) ? 0 : strlen(output);
	const char *complaint = len > COMPLAINT_SIZE ? output + len - COMPLAINT_SIZE
	    : len                                    ? output
	                                             : "";
	JSON_AUTO jv context = jv_array(), repaired = json_text(complaint);

	if (record_validate_task(*record, err) < 0)
		return -1;
	if (text_is_blank(task))
		return fail(err, "missing_field", "the record has no 'task' to pick passages for");
	if (doc_index_pick(passages, task, json_string(repaired, ""), budget, &context, err) < 0)
		return -1;
	json_set(record, "context", json_take(&context));
	return 0;
}

static int
start(struct error *err)
{
	if (tool_operands.count != 1)
		return fail(
		    err, "usage", "give one PAGES file, as made by 'doc-crawl -o PAGES URL'");
	if (doc_index_load(tool_operands.at[0], &passages, err) < 0)
		return -1;
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "doc-pick", "PAGES",
		"Add to each record the passages of PAGES, a file from doc-crawl, that fit its task.",
		.options = { options }, .start = start, .work = work };
	int status = tool_main(&tool, cloud_services, argc, argv);

	doc_index_free(passages);
	return status;
}
