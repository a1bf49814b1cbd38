/* Shows the record's files to the model: whole if they fit, and otherwise in excerpts. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "llm/repair/repair.h"
#include "record/record.h"

#define SMALLEST_EXCERPT 1500
#define LINES_AROUND 12 /* a change, in a file that is too large to show */

struct view {
	struct buf text, left_out;
	size_t room;
	bool has_excerpts;
};

/* The model sees neither CRLF nor a byte order mark, because its edits keep both by themselves. */
static void
add_text(struct buf *out, jv entry)
{
	BUF_AUTO struct buf bytes = { 0 }, valid = { 0 };

	record_file_bytes(entry, &bytes, &(struct error){ 0 });
	text_repair(&valid, bytes.data, bytes.len);
	buf_add_string(out, "");
	if (strlen(bytes.data) == bytes.len && valid.len)
		text_as_typed(out, &valid);
}

static const char *
next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + (*at == '\n');
}

static void
add_excerpts(struct buf *out, const char *text, jv ranges)
{
	const char *at = text;
	long long line = 1;

	JSON_EACH (range, ranges) {
		long long first = (long long)json_number(json_item(range.value, 0), "");
		long long last = (long long)json_number(json_item(range.value, 1), "");

		if (first < line)
			at = text, line = 1;
		for (; *at && line < first; line++)
			at = next_line(at);

		const char *start = at;

		for (; *at && line <= last; line++)
			at = next_line(at);
		if (at > start)
			buf_format(out, "[lines %lld to %lld]\n%.*s", first, line - 1,
			    (int)(at - start), start);
	}
}

/* Returns an object that has, for each path, the offset of its first header in the patch. */
static jv
index_patch(const char *patch)
{
	static const char header[] = "\n+++ b/";
	jv offsets = jv_object();

	for (const char *at = patch; (at = strstr(at, header)); at++) {
		const char *name = at + strlen(header);
		AUTO_FREE char *path = xformat("%.*s", (int)strcspn(name, "\n"), name);

		if (!json_has(json_key(offsets, path), ""))
			json_set(&offsets, path, json_count(at - patch));
	}
	return offsets;
}

/* Returns the ranges of lines that the patch has changed in the file at this offset, if any. */
static jv
changed_ranges(const char *patch, jv offset)
{
	const char *at = json_has(offset, "") ? patch + (size_t)json_number(offset, "") : NULL;
	jv ranges = jv_null();

	for (; at && *at && !text_starts(at, "diff --git "); at = next_line(at)) {
		const char *place = text_starts(at, "@@ -") ? strchr(at, '+') : NULL;
		char *end;

		if (!place)
			continue;

		long long first = strtoll(place + 1, &end, 10);
		long long count = *end == ',' ? strtoll(end + 1, NULL, 10) : 1;

		json_push(&ranges,
		    JV_ARRAY(json_count(first > LINES_AROUND ? first - LINES_AROUND : 1),
		        json_count(first + count + LINES_AROUND)));
	}
	return ranges;
}

static void
add_fenced(struct buf *out, const char *path, const char *note, const struct buf *body)
{
	BUF_AUTO struct buf fence = { 0 };

	buf_add_string(&fence, "```");
	for (const char *at = body->data; (at = strchr(at, '`')); at += strspn(at, "`"))
		while (fence.len <= strspn(at, "`") && fence.len < 20)
			buf_add_string(&fence, "`");
	buf_format(out, "%s%s%s\n%s\n%s%s%s", out->len ? "\n\n" : "", path, note, fence.data,
	    body->data, !body->len || body->data[body->len - 1] == '\n' ? "" : "\n", fence.data);
}

static void
show_file(struct view *view, jv record, jv offsets, jv entry)
{
	const char *path = json_string(entry, "path");
	jv picked = json_key(json_at(record, "sbx_repo.excerpts"), path);
	JSON_AUTO jv changed =
	    changed_ranges(json_string(record, "solution.patch"), json_key(offsets, path));
	jv ranges = json_length(picked) ? picked : changed;
	size_t room = view->room > view->text.len ? view->room - view->text.len : 0;
	BUF_AUTO struct buf whole = { 0 }, excerpts = { 0 }, shown = { 0 };

	add_text(&whole, entry);

	bool is_binary = !whole.len && json_has(entry, "base64");
	bool is_part = json_length(picked) || whole.len > room;

	if (is_binary || (whole.len > room && room < SMALLEST_EXCERPT)) {
		buf_format(&view->left_out, "%s%s", view->left_out.len ? ", " : "", path);
		return;
	}
	if (is_part)
		add_excerpts(&excerpts, whole.data, ranges);

	const struct buf *body = excerpts.len ? &excerpts : &whole;

	buf_add_string(&shown, "");
	text_clip(&shown, body->data, body->len, room);
	add_fenced(&view->text, path, is_part ? " (only a part is shown)" : "", &shown);
	view->has_excerpts |= is_part;
}

void
view_files(jv record, size_t room, jv *values)
{
	struct view view = { .room = room };
	JSON_AUTO jv offsets = index_patch(json_string(record, "solution.patch"));
	JSON_AUTO jv originals = record_files_by_path(json_at(record, "sbx_edit.originals"));

	/* The files that the model has edited come first, so that they are the last to be left out.
	 */
	for (int edited = 1; edited >= 0; edited--)
		JSON_EACH (file, json_at(record, "files"))
			if (json_has(json_key(originals, json_string(file.value, "path")), "") ==
			    edited)
				show_file(&view, record, offsets, file.value);
	if (view.left_out.len) {
		buf_add_string(&view.text, "\n\nThese files are not shown: ");
		text_clip(&view.text, view.left_out.data, view.left_out.len, SMALLEST_EXCERPT);
	}
	json_set(values, "files", json_bytes(view.text.data, view.text.len));
	json_set(values, "has_excerpts", jv_bool(view.has_excerpts));
	buf_release(&view.text);
	buf_release(&view.left_out);
}
