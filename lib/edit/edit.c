#include <string.h>

#include "base/text.h"
#include "edit/reader.h"

static void
reader_release(struct reader *reader)
{
	lines_release(&reader->lines);
	json_release(&reader->numbers);
	hashes_release(&reader->removals);
	buf_release(&reader->loose);
}

#define READER_AUTO __attribute__((cleanup(reader_release)))

static int
reader_open(struct reader *reader, const char *reply, const char *task)
{
	LINES_AUTO struct lines task_lines = { 0 };
	size_t len = strlen(reply), lines = 0;

	for (size_t i = 0; i < len && len <= REPLY_LIMIT; i++)
		lines += reply[i] == '\n' || (reply[i] == '\r' && reply[i + 1] != '\n');
	if (len > REPLY_LIMIT || lines > LINE_LIMIT)
		return refuse(reader->draft, "the reply is longer than %d MiB or %d lines",
		    REPLY_LIMIT >> 20, LINE_LIMIT);
	reply += text_starts(reply, TEXT_BOM) ? strlen(TEXT_BOM) : 0;
	lines_split(&reader->lines, reply, strlen(reply));
	lines_split(&task_lines, task, strlen(task));
	fragment_note_removals(&reader->removals, reader->lines);
	fragment_note_removals(&reader->removals, task_lines);
	return 0;
}

/* Returns the model's words before its first edit, without that edit's fence and name. */
static jv
prefix_of(struct reader *reader)
{
	BUF_AUTO struct buf text = { 0 };
	size_t end = reader->first;

	for (struct fence fence; end; end--) {
		struct line line = reader->lines.at[end - 1];

		if (!line_is_blank(line) && !name_alone(reader->draft, line) &&
		    !(fence_parse(line, &fence) && (fence.info.len || end + 1 >= reader->first)))
			break;
	}
	for (size_t i = 0; i < end; i++)
		buf_format(&text, "%.*s\n", LINE_ARGS(reader->lines.at[i]));

	AUTO_FREE char *trimmed = text_trim(buf_string(&text), text.len);

	return json_text(trimmed);
}

static int
require_change(struct draft *draft)
{
	BUF_AUTO struct buf ignored = { 0 };

	for (size_t i = 0; i < draft->count; i++) {
		const struct file *file = draft->files[i];

		if (!entry_same(file->before, file->entry))
			return 0;
		if (file->ignored && ignored.len < 800)
			buf_format(&ignored, "%s'%.300s'", ignored.len ? ", " : "", file->path);
	}
	if (ignored.len)
		return refuse(draft,
		    "the reply changes only tests or their settings (%s), and those must stay as "
		    "they are; change the code that they test",
		    ignored.data);
	return refuse(draft,
	    "the edits change nothing: the new lines are the same as those that the files have "
	    "now; find what is still wrong, and change that");
}

static jv
solution_of(struct reader *reader)
{
	BUF_AUTO struct buf patch = { 0 };
	struct draft *draft = reader->draft;
	jv ignored = jv_array();

	for (size_t i = 0; i < draft->count; i++)
		if (draft->files[i]->ignored)
			json_push(&ignored, json_text(draft->files[i]->path));
	draft_diff(draft, &patch);

	/* A NUL is valid UTF-8, but would not get through a shell. */
	const char *bytes = buf_string(&patch);
	bool is_text = text_valid_len(bytes, strlen(bytes)) == patch.len;

	return json_object("prefix", prefix_of(reader), "patch", json_bytes(bytes, patch.len),
	    "patch_base64", is_text ? jv_null() : json_base64(bytes, patch.len), "ignored",
	    ignored);
}

/* A message quotes names and lines by their first bytes, which may end inside a character. */
static int
mend_message(struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	text_repair(&text, err->message, strlen(err->message));
	return fail(err, err->code, "%.*s",
	    (int)text_valid_len(
	        buf_string(&text), strnlen(buf_string(&text), sizeof err->message - 1)),
	    buf_string(&text));
}

int
edit_apply(jv *record, const char *reply, const struct edit_rules *rules, struct error *err)
{
	/* Some lookups are only tries, whose failures the caller must not see. */
	struct error own = { 0 };
	DRAFT_AUTO struct draft draft = { .index = jv_null() };
	READER_AUTO struct reader reader = { &draft, .numbers = jv_object() };

	if (draft_open(&draft, *record, rules, &own) < 0 ||
	    reader_open(&reader, reply, json_string(*record, "task")) < 0 ||
	    reader_run(&reader) < 0 ||
	    (reader.edits && (draft_settle(&draft) < 0 || require_change(&draft) < 0))) {
		*err = own;
		return mend_message(err);
	}
	if (!reader.edits)
		return EDIT_NONE;
	json_set(record, "solution", solution_of(&reader));
	draft_store(&draft, record);
	return EDIT_APPLIED;
}
