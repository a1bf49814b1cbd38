#include "llm/task/evidence.h"

#include <fcntl.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "check/verdict.h"
#include "lang/commands.h"
#include "sandbox/names.h"

#define OUTPUT_ROOM 16000
#define PROGRAM_ROOM 64000
#define CONTEXT_ROOM 200000
#define INPUT_ROOM 4000
#define PEEK_LINES 5
#define PEEK_ROOM 2000
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"

void
evidence_set(jv *values, const char *key, const char *text, size_t len, size_t limit)
{
	BUF_AUTO struct buf clipped = { 0 };

	text_clip(&clipped, text, len - (len && text[len - 1] == '\n'), limit);
	json_set(values, key, json_bytes(clipped.data, clipped.len));
}

void
evidence_command(struct buf *out, jv command)
{
	buf_add_string(out, json_string(command, ""));
	JSON_EACH (each, command) {
		const char *word = json_string(each.value, "");
		const char *quote = *word && !word[strspn(word, PLAIN)] ? "" : "'";

		buf_format(out, "%s%s%s%s", each.index ? " " : "", quote, word, quote);
	}
}

static void
list_file(struct buf *out, const char *directory, jv item, jv *seen)
{
	AUTO_FREE char *joined = sbx_join(directory, json_string(item, "path")),
	               *path = sbx_plain_path(joined);
	double size = json_number(item, "size") + json_length(json_at(item, "text")) +
	    json_length(json_at(item, "base64")) * 0.75;

	if (strcmp(path, ".") == 0 || text_starts(path, ".sbx/") ||
	    json_has(json_key(*seen, path), ""))
		return;
	json_set(seen, path, jv_true());
	buf_format(out, "- %s (%.0f bytes)\n", path, size);
}

void
evidence_files(struct buf *out, jv items, const char *except, jv *seen)
{
	AUTO_FREE char *left_out = sbx_plain_path(except);

	json_set(seen, left_out, jv_true());
	JSON_EACH (each, items) {
		if (!json_has(each.value, "files"))
			list_file(out, NULL, each.value, seen);
		JSON_EACH (inside, json_at(each.value, "files"))
			list_file(out, json_string(each.value, "path"), inside.value, seen);
		if (json_has(each.value, "unlisted"))
			buf_format(out, "- and %.0f more\n", json_number(each.value, "unlisted"));
	}
}

int
evidence_peek(struct buf *out, jv record, const char *path, struct error *err)
{
	const char *slash = strrchr(path, '/'),
	           *start = json_string(record_file_text(record, path), "");
	BUF_AUTO struct buf bytes = { 0 };
	size_t len = 0;

	if (!json_has(record_file_text(record, path), "")) {
		FD_AUTO int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd < 0 || read_some(fd, &bytes) < 0)
			return fail_errno(err, "cannot read --peek '%s'", path);
		start = buf_string(&bytes);
		path = slash ? slash + 1 : path;
	}
	for (int lines = 0; start[len] && len < PEEK_ROOM && lines < PEEK_LINES; len++)
		lines += start[len] == '\n';
	if (len < bytes.len && !start[len])
		buf_format(out, "%s is not text.\n", path);
	else
		buf_format(out, "%s starts with:\n%.*s\n", path,
		    (int)len - (len && start[len - 1] == '\n'), start);
	return 0;
}

/* Prefers the entry of "files", since that is what ran.  A hand-made record may lack it. */
static void
add_program(struct buf *out, jv record)
{
	const char *imports = json_string(record, "solution.imports");
	jv text = record_file_text(record, json_string(record, "solution.file"));

	if (json_has(text, ""))
		buf_add_string(out, json_string(text, ""));
	else
		buf_format(out, "%s%s%s", imports, *imports ? "\n" : "",
		    json_string(record, "solution.code"));
}

jv
evidence_values(jv record, int shrink_level)
{
	jv values = json_object("task", jv_copy(json_at(record, "task")));
	enum record_stage stage = record_result_stage(record);
	/* For these, the verdict's explanation has all that the model needs or may know. */
	bool summed_up = stage == STAGE_BUILD || stage == STAGE_HIDDEN,
	     of_cases = json_has(record, "result.cases");
	jv out = summed_up || of_cases ? jv_null() : json_at(record, "result.stdout"),
	   errors = summed_up ? jv_null() : json_at(record, "result.stderr");
	size_t room = OUTPUT_ROOM >> shrink_level, out_len = json_length(out),
	       errors_len = json_length(errors);
	AUTO_FREE char *ending = run_ending(json_at(record, "result"));
	JSON_AUTO jv ran = language_show_result(record);
	BUF_AUTO struct buf program = { 0 }, command = { 0 };

	add_program(&program, record);
	/* The import check is a script of ours, which would tell the model nothing. */
	if (stage == STAGE_IMPORTS)
		buf_add_string(&command, "sbx-exec --imports");
	else
		evidence_command(&command, ran);
	evidence_set(&values, "program", program.data, program.len, PROGRAM_ROOM >> shrink_level);
	evidence_set(&values, "command", command.data, command.len, 1000);
	json_set(&values, "ending",
	    json_text(json_has(record, "result") && !summed_up && !of_cases ? ending : ""));
	/* Each stream gets half the room, plus whatever the other does not use. */
	evidence_set(&values, "stdout", json_string(out, ""), out_len,
	    errors_len < room / 2 ? room - errors_len : room / 2);
	evidence_set(&values, "stderr", json_string(errors, ""), errors_len,
	    out_len < room / 2 ? room - out_len : room / 2);
	return values;
}

/* Whether the command is an interpreter and the file, as in "python3 main.py". */
static bool
runs_file(const char *command, const char *file)
{
	const char *word = command + strcspn(command, " ");

	return *file && *word++ && text_starts(word, file) && strchr(" ", word[strlen(file)]);
}

void
evidence_set_input(jv *values, jv record, const char *check, const char *file, int shrink_level)
{
	bool is_unused = json_has(record, "sbx_tests.script") || json_has(record, "exec.cases") ||
	    record_result_stage(record) == STAGE_HIDDEN;
	jv input = !is_unused && (!*check || runs_file(check, file)) ? json_at(record, "exec.stdin")
	                                                             : jv_null();

	evidence_set(values, "stdin", json_string(input, ""), json_length(input),
	    INPUT_ROOM >> shrink_level);
}

/* The best passages come first, so text that does not fit is cut from the end. */
void
evidence_set_context(jv *values, jv record, int shrink_level)
{
	size_t room = CONTEXT_ROOM >> 2 * shrink_level;
	BUF_AUTO struct buf text = { 0 };

	JSON_EACH (each, json_at(record, "context"))
		buf_format(&text, "%s## %s (%s)\n%s", text.len ? "\n\n" : "",
		    json_string(each.value, "title"), json_string(each.value, "source"),
		    json_string(each.value, "text"));
	if (room < text.len)
		buf_resize(&text, text_valid_len(text.data, room));
	json_set(values, "context", json_bytes(text.data, text.len));
}
