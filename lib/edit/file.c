/* A file's bytes as lines of UTF-8, and back again without loss. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "edit/draft.h"

#define REPLACEMENT "\xef\xbf\xbd"

int
entry_bytes(jv entry, struct buf *out)
{
	if (json_has(entry, "base64"))
		return base64_decode(out, json_string(entry, "base64"));
	buf_add(out, json_string(entry, "text"), json_length(json_at(entry, "text")));
	return 0;
}

static long
mode_of(jv entry)
{
	return json_has(entry, "mode") ? strtol(json_string(entry, "mode"), NULL, 8) : 0644;
}

bool
entry_is_executable(jv entry)
{
	return mode_of(entry) & S_IXUSR;
}

bool
entry_same(jv a, jv b)
{
	BUF_AUTO struct buf first = { 0 }, second = { 0 };

	if (json_equal(a, b))
		return true;
	if (!json_is(a, JSON_OBJECT) || !json_is(b, JSON_OBJECT) ||
	    entry_is_executable(a) != entry_is_executable(b))
		return false;
	entry_bytes(a, &first);
	entry_bytes(b, &second);
	return first.len == second.len &&
	    memcmp(buf_string(&first), buf_string(&second), first.len) == 0;
}

bool
file_exists(const struct file *file)
{
	return json_is(file->entry, JSON_OBJECT);
}

void
file_set_entry(struct file *file, jv entry)
{
	json_replace(&file->entry, entry);
	lines_release(&file->lines);
	file->read = file->edited = file->bom = file->no_last_newline = false;
	file->has_latin1 = file->has_utf8 = false;
}

void
file_create(struct file *file)
{
	file_set_entry(file,
	    json_object("path", json_text(file->path), "text", json_text(""), "mode",
	        jv_copy(json_at(file->original, "mode"))));
	file->read = true;
}

void
file_set_bytes(struct file *file, const struct buf *bytes)
{
	const char *data = buf_string(bytes);
	bool text = text_valid_len(data, bytes->len) == bytes->len;

	json_set(&file->entry, "text", text ? json_bytes(data, bytes->len) : jv_null());
	json_set(&file->entry, "base64", text ? jv_null() : json_base64(data, bytes->len));
}

void
file_set_executable(struct file *file, bool executable)
{
	long mode = mode_of(file->entry);
	AUTO_FREE char *octal =
	    xformat("%lo", executable ? mode | S_IXUSR | (mode & 0444) >> 2 : mode & ~0111);

	if (executable != entry_is_executable(file->entry))
		json_set(&file->entry, "mode", json_text(octal));
}

static bool
is_ascii(struct line line)
{
	for (size_t i = 0; i < line.len; i++)
		if (line.text[i] & 0x80)
			return false;
	return true;
}

static void
set_text(struct draft *draft, struct line *line, const struct buf *text)
{
	line->text = draft_keep(draft, buf_string(text), text->len);
	line->len = text->len;
	line->hash = line_of(line->text, line->len).hash;
}

/* Any bytes can be read as Latin-1, so other one-byte encodings come back unharmed too. */
static void
decode_latin1(struct draft *draft, struct line *line)
{
	BUF_AUTO struct buf text = { 0 };

	for (size_t i = 0; i < line->len; i++) {
		unsigned char c = line->text[i], pair[] = { 0xc0 | c >> 6, 0x80 | (c & 0x3f) };

		buf_add(&text, c < 0x80 ? &c : pair, c < 0x80 ? 1 : 2);
	}
	set_text(draft, line, &text);
	line->latin1 = true;
}

static bool
fits_latin1(struct line line)
{
	for (size_t i = 0; i < line.len; i++)
		if ((unsigned char)line.text[i] > 0xc3)
			return false;
	return text_valid_len(line.text, line.len) == line.len;
}

static void
encode(struct buf *out, struct line line)
{
	if (!line.latin1) {
		buf_add(out, line.text, line.len);
		return;
	}
	for (size_t i = 0; i < line.len; i++) {
		unsigned char c = line.text[i];

		if (c >= 0x80)
			c = c << 6 | (line.text[++i] & 0x3f);
		buf_add(out, &c, 1);
	}
}

static int
check_is_text(struct draft *draft, const struct file *file, const struct buf *bytes)
{
	const char *data = buf_string(bytes);
	char ending = strchr(data, '\n') ? '\n' : '\r';
	size_t lines = 0;

	if (text_starts(data, "\xff\xfe") || text_starts(data, "\xfe\xff"))
		return refuse(draft, "'%.300s' is in UTF-16, so it can only be deleted or renamed",
		    file->path);
	if (strlen(data) != bytes->len)
		return refuse(draft,
		    "'%.300s' is binary or in UTF-16, so it can only be deleted or renamed",
		    file->path);
	for (size_t i = 0; i < bytes->len; i++)
		lines += data[i] == ending;
	if (lines > LINE_LIMIT)
		return refuse(draft, "'%.300s' has more than %d lines, which is too many to edit",
		    file->path, LINE_LIMIT);
	return 0;
}

int
file_read(struct draft *draft, struct file *file)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (file->read)
		return 0;
	entry_bytes(file->entry, &bytes);
	if (draft_spend(draft, bytes.len) < 0 || check_is_text(draft, file, &bytes) < 0)
		return -1;

	const char *data = draft_keep(draft, buf_string(&bytes), bytes.len);

	file->read = true;
	file->bom = text_starts(data, TEXT_BOM);
	data += file->bom ? strlen(TEXT_BOM) : 0;
	lines_split(&file->lines, data, strlen(data));
	for (size_t i = 0; i < file->lines.count; i++) {
		struct line *line = &file->lines.at[i];

		if (text_valid_len(line->text, line->len) != line->len)
			decode_latin1(draft, line);
		file->has_latin1 |= line->latin1;
		file->has_utf8 |= !line->latin1 && !is_ascii(*line);
		if (!*line->ending) {
			file->no_last_newline = true;
			memcpy(line->ending, i ? line[-1].ending : "\n\0", sizeof line->ending);
		}
	}
	return 0;
}

void
file_flush(struct file *file)
{
	BUF_AUTO struct buf bytes = { 0 };

	if (!file->edited)
		return;
	buf_add_string(&bytes, file->bom ? TEXT_BOM : "");
	for (size_t i = 0; i < file->lines.count; i++) {
		encode(&bytes, file->lines.at[i]);
		if (i + 1 < file->lines.count || !file->no_last_newline)
			buf_add_string(&bytes, file->lines.at[i].ending);
	}
	file_set_bytes(file, &bytes);
	file->edited = false;
}

/* Maps the look of each Latin-1 line, with U+FFFD in it, to its text, or to false if two differ. */
static jv
repaired_lines(const struct file *file)
{
	jv map = jv_object();

	for (size_t i = 0; i < file->lines.count; i++) {
		struct line line = file->lines.at[i];
		BUF_AUTO struct buf bytes = { 0 }, look = { 0 };

		if (!line.latin1)
			continue;
		encode(&bytes, line);
		text_repair(&look, buf_string(&bytes), bytes.len);

		JSON_AUTO jv text = json_bytes(line.text, line.len);
		jv other = json_key(map, buf_string(&look));

		json_set(&map, buf_string(&look),
		    json_is(other, JSON_STRING | JSON_BOOL) && !json_equal(other, text)
		        ? jv_false()
		        : json_take(&text));
	}
	return map;
}

int
file_adopt(struct draft *draft, const struct file *file, struct lines lines)
{
	JSON_AUTO jv repaired = jv_null();

	if (lines.count && file->bom)
		line_skip(&lines.at[0], TEXT_BOM);
	for (size_t i = 0; file->has_latin1 && i < lines.count; i++) {
		if (!line_has(lines.at[i], REPLACEMENT))
			continue;
		if (!json_is(repaired, JSON_OBJECT)) {
			if (draft_spend(draft, 100 * file->lines.count) < 0)
				return -1;
			repaired = repaired_lines(file);
		}

		AUTO_FREE char *look = xformat("%.*s", LINE_ARGS(lines.at[i]));
		const char *text = json_string(json_key(repaired, look), "");

		if (*text)
			lines.at[i] = line_of(draft_keep(draft, text, strlen(text)), strlen(text));
	}
	return 0;
}

/* Makes a reply's line into one of the file's, which ends as the line at `near` does. */
static int
fit_line(struct draft *draft, const struct file *file, size_t near, struct line *line)
{
	size_t count = file->lines.count;

	line->number = 0;
	line->latin1 = file->has_latin1 && !file->has_utf8;
	memcpy(line->ending,
	    count ? file->lines.at[near < count ? near : count - 1].ending : "\n\0",
	    sizeof line->ending);
	if ((line->latin1 && !fits_latin1(*line)) ||
	    (file->has_latin1 && line_has(*line, REPLACEMENT)))
		return refuse(draft,
		    "'%.300s' is in Latin-1, which lacks a character of this line: %.*s",
		    file->path, line->len < 300 ? (int)line->len : 300, line->text);
	return 0;
}

int
file_splice(struct draft *draft, struct file *file, size_t at, struct lines old, struct lines new)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);
	LINES_AUTO struct lines result = { 0 };

	lines_replace(&result, 0, 0, new);
	for (size_t i = 0; i < new.count; i++)
		if (kept[i] != NOWHERE)
			result.at[i] = file->lines.at[at + kept[i]];
	for (struct change change = { 0 }; lines_next_change(old, new, kept, &change);)
		for (size_t i = change.new_from; i < change.new_to; i++) {
			/* A line takes after the one that it replaces, or else the one before. */
			size_t near = at + change.old_from + (i - change.new_from);

			if (near >= at + change.old_to)
				near = at + change.old_to - (at + change.old_to > 0);
			if (fit_line(draft, file, near, &result.at[i]) < 0)
				return -1;
		}
	lines_replace(&file->lines, at, old.count, result);
	file->edited = true;
	return 0;
}
