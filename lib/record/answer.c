/* A record as an answer for people: the approach, the program and what it really printed. */
#include <string.h>

#include "record/record.h"

struct answer {
	struct buf *out;
	size_t parts;
};

static void
begin_part(struct answer *answer)
{
	buf_add_string(answer->out, answer->parts++ ? "\n\n" : "");
}

static void
add_section(struct answer *answer, const char *title, const char *text, size_t len)
{
	if (!len)
		return;
	begin_part(answer);
	buf_format(answer->out, "--- %s ---\n", title);
	buf_add(answer->out, text, len - (text[len - 1] == '\n'));
}

static size_t
string_len(jv value)
{
	return json_is(value, JSON_STRING) ? json_length(value) : 0;
}

static void
add_text(struct answer *answer, const char *title, jv text)
{
	add_section(answer, title, json_string(text, ""), string_len(text));
}

static void
add_list(struct answer *answer, const char *title, jv items, const char *key, const char *between)
{
	BUF_AUTO struct buf list = { 0 };

	JSON_EACH (item, items)
		buf_format(&list, "%s%s", item.index ? between : "", json_string(item.value, key));
	add_section(answer, title, list.data, list.len);
}

static void
add_file(struct answer *answer, jv record, const char *path)
{
	add_text(answer, path, record_file_text(record, path));
}

void
record_add_answer(struct buf *out, jv record)
{
	struct answer answer = { out };
	jv approach = json_at(record, "solution.prefix"), output = json_at(record, "result.stdout");

	if (string_len(approach)) {
		begin_part(&answer);
		buf_add(out, json_string(approach, ""), string_len(approach));
	}
	add_list(&answer, "packages", json_at(record, "sbx_packages.names"), "", " ");
	if (json_equal(json_at(record, "sbx_tests.generated"), jv_true()))
		add_file(&answer, record, json_string(record, "sbx_tests.file"));
	add_file(&answer, record, json_string(record, "solution.file"));
	if (json_is(output, JSON_STRING) && !json_length(output))
		add_section(&answer, "output", "(nothing)", strlen("(nothing)"));
	add_text(&answer, "output", output);
	add_text(&answer, "stderr", json_at(record, "result.stderr"));
	add_list(&answer, "files", json_at(record, "fetched"), "to", "\n");
	if (!record_verdict_is_finish(record))
		add_text(&answer, "not solved", json_at(record, "verdict.explanation"));
	buf_add_string(out, "\n");
}
