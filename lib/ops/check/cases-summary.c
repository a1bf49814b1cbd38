#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "check/verdict.h"
#include "ops/check/cases.h"

/* Escapes make a text longer, so it is cut after they have been added. */
static void
add_text(struct buf *summary, const char *title, const char *bytes, size_t len)
{
	BUF_AUTO struct buf safe = { 0 };

	text_escape(&safe, bytes, MIN(len, CASE_SHOWN + 1));

	size_t shown = text_valid_len(buf_string(&safe), MIN(safe.len, CASE_SHOWN));
	bool is_cut = shown < safe.len;

	if (!is_cut && shown && safe.data[shown - 1] == '\n')
		shown--;
	buf_format(summary, "\n%s:%s%.*s%s", title, len ? "\n" : " (empty)", (int)shown,
	    buf_string(&safe), is_cut ? "[... the rest is left out]" : "");
}

static void
add_case_text(struct buf *summary, const char *title, const struct case_text *text)
{
	CASE_READER_AUTO struct case_reader reader = { -1 };
	BUF_AUTO struct buf start = { 0 };
	struct error ignored;

	if (text->bytes)
		add_text(summary, title, text->bytes, text->len);
	else if (text->path && case_open(text, &reader, &ignored) == 0 &&
	    case_read(&reader, &start) >= 0)
		add_text(summary, title, start.data, start.len);
}

/* A traceback ends in its cause, but other languages begin with it, so both ends are kept. */
static void
add_errors(struct buf *summary, jv errors)
{
	BUF_AUTO struct buf safe = { 0 };
	AUTO_FREE char *trimmed = text_trim(json_string(errors, ""), json_length(errors));

	if (!*trimmed)
		return;
	text_escape(&safe, trimmed, strlen(trimmed));
	buf_add_string(summary, "\nIts stderr:\n");
	text_clip(summary, safe.data, safe.len, CASE_SHOWN);
}

static void
add_cause(struct buf *summary, const struct case_rules *rules, const struct case_run *run)
{
	AUTO_FREE char *ending = run_ending(run->result);

	if (run->status == CASE_WRONG_ANSWER)
		buf_format(summary, "the answer is wrong. %s", buf_string(&run->finding));
	else if (run->status != CASE_TIMEOUT)
		buf_format(summary, "the program %s.", ending);
	else if (rules->cpu_ms && run->outcome.cpu_ms > rules->cpu_ms)
		buf_format(summary, "the program used more than its %g s of CPU time.",
		    (double)rules->cpu_ms / 1000);
	else
		buf_format(summary, "the program did not end within %g s.",
		    (double)rules->timeout_ms / 1000);
}

void
case_describe(struct buf *summary, const struct case_rules *rules, const struct test_case *test,
    size_t number, const struct case_run *run)
{
	if (test->name)
		buf_format(summary, "\nIn case '%.100s', ", test->name);
	else
		buf_format(summary, "\nIn case %zu, ", number);
	add_cause(summary, rules, run);
	add_case_text(summary, "Input", &test->input);
	add_case_text(summary, "Expected output", &test->answer);
	add_text(summary, "The program's output", run->output.data, run->output.len);
	add_errors(summary, json_at(run->result, "stderr"));
}
