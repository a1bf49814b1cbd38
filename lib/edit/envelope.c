/* OpenAI's patches, which stand between "*** Begin Patch" and "*** End Patch". */
#include "edit/reader.h"

#define BEGIN "*** Begin Patch"
#define END "*** End Patch"
#define ADD "*** Add File:"
#define UPDATE "*** Update File:"
#define MOVE "*** Move to:"
#define END_OF_FILE "*** End of File"

static bool
starts(const struct reader *reader, size_t at)
{
	struct line line = reader_line(reader, at);

	return line_is(line_trim(line), BEGIN) || line_starts(line, ADD) ||
	    line_starts(line, UPDATE);
}

static bool
ends_section(const struct reader *reader)
{
	struct line line = reader_line(reader, reader->at);

	return reader->at >= reader->lines.count || reader_closes(reader, reader->at) ||
	    (line_starts(line, "*** ") && !line_starts(line, END_OF_FILE));
}

static int
read_addition(struct reader *reader, const char *name)
{
	LINES_AUTO struct lines lines = { 0 };
	size_t empty = 0;
	struct file *file;

	for (; !ends_section(reader); reader->at++) {
		struct line line = reader->lines.at[reader->at];

		if (line_starts(line, END_OF_FILE) || (line_starts(line, "@@") && !lines.count))
			continue;
		if (line.len && *line.text != '+')
			return refuse(reader->draft,
			    "each line of the new file '%.300s' must start with '+', and line %zu of "
			    "the reply does not",
			    name, reader->at + 1);
		empty = line.len ? 0 : empty + 1;
		lines_add(&lines, line_from(line, 1));
	}
	lines.count -= empty;
	if (draft_at(reader->draft, name, &file) < 0)
		return -1;
	return whole_write(reader, file, lines);
}

/* Returns the index after the lines that are indented beneath the one at the index. */
static size_t
scope_end(struct lines lines, size_t at)
{
	size_t indent = line_indent(lines.at[at]), end = at + 1;

	while (end < lines.count &&
	    (line_is_blank(lines.at[end]) || line_indent(lines.at[end]) > indent ||
	        line_starts(line_trim(lines.at[end]), "{") ||
	        line_starts(line_trim(lines.at[end]), ")")))
		end++;
	return end;
}

/*
 * The text after @@ is a line above the hunk, such as the start of its function.  If that is
 * in one place only, the hunk's search narrows to it.  Otherwise it says nothing.
 */
static int
narrow(struct draft *draft, const struct file *file, struct line anchor, struct hunk *hunk)
{
	size_t found = NOWHERE, count = 0;

	anchor = line_trim(anchor);
	if (!anchor.len)
		return 0;
	for (int exact = 1; exact >= 0 && !count; exact--)
		for (size_t i = hunk->from; i < (hunk->to ? hunk->to : file->lines.count); i++) {
			struct line line = line_trim(file->lines.at[i]);

			if (!exact && line.len > anchor.len)
				line.len = anchor.len;
			if (line_equal(line, anchor) && !count++)
				found = i;
		}
	if (count == 1) {
		hunk->from = found;
		hunk->to = scope_end(file->lines, found);
	}
	return draft_spend(draft, 10 * file->lines.count);
}

static void
read_lines(struct reader *reader, struct lines *old, struct lines *new, bool *at_end)
{
	size_t empty = 0;

	for (; !*at_end && !ends_section(reader); reader->at++) {
		struct line line = reader->lines.at[reader->at];
		bool adds = line_starts(line, "+"), removes = line_starts(line, "-");

		if (line_starts(line, "@@"))
			break;
		if ((*at_end = line_starts(line, END_OF_FILE)) ||
		    line_starts(line, "\\ No newline"))
			continue;
		empty = line.len ? 0 : empty + 1;
		line = line_from(line, adds || removes || line_starts(line, " "));
		if (!adds)
			lines_add(old, line);
		if (!removes)
			lines_add(new, line);
	}
	old->count -= empty;
	new->count -= empty;
}

/* The hunks of a file are in order, so *cursor is where the last one ended. */
static int
read_hunk(struct reader *reader, struct file *file, bool ignored, size_t *cursor)
{
	LINES_AUTO struct lines old = { 0 }, new = { 0 };
	struct draft *draft = reader->draft;
	struct hunk hunk = { "hunk", .from = *cursor };

	for (struct line line; line = reader_line(reader, reader->at), line_skip(&line, "@@");
	     reader->at++)
		if (!ignored && narrow(draft, file, line, &hunk) < 0)
			return -1;
	read_lines(reader, &old, &new, &hunk.at_end);
	if (ignored || (!old.count && !new.count))
		return 0;
	hunk.old = old;
	hunk.new = new;
	reader_number(reader, file, &hunk);
	if (!old.count && file->lines.count && !hunk.at_end && !hunk.to)
		return refuse(draft,
		    "hunk %zu of '%.300s' has no lines of context, so its place is unknown",
		    hunk.number, file->path);
	if ((old.count ? hunk_apply(draft, file, &hunk)
	               : hunk_apply_at(draft, file, &hunk,
	                     hunk.to && !hunk.at_end ? hunk.from + 1 : file->lines.count)) < 0)
		return -1;
	*cursor = hunk.end;
	return 0;
}

static int
read_update(struct reader *reader, const char *name)
{
	struct draft *draft = reader->draft;
	struct line line = reader_line(reader, reader->at);
	struct file *file;
	size_t cursor = 0;

	if (line_skip(&line, MOVE)) {
		const char *from = name;

		reader->at++;
		if (draft_rename(draft, from, name = name_unquoted(draft, line)) < 0)
			return -1;
	}
	if (draft_find_existing(draft, name, &file) < 0)
		return -1;

	bool ignored = draft_ignores(draft, file);

	while (!ends_section(reader))
		if ((!ignored && file_read(draft, file) < 0) ||
		    read_hunk(reader, file, ignored, &cursor) < 0)
			return -1;
	return 0;
}

static int
read_section(struct reader *reader)
{
	struct line line = reader->lines.at[reader->at];

	if (directive_format.starts(reader, reader->at))
		return directive_format.read(reader);
	reader->at++;
	if (line_skip(&line, ADD))
		return read_addition(reader, name_unquoted(reader->draft, line));
	if (line_skip(&line, UPDATE))
		return read_update(reader, name_unquoted(reader->draft, line));
	/* The lines of a file that is deleted need not be given, but they may be. */
	if (line_is_blank(line) || line_is(line_trim(line), BEGIN) || line_starts(line, "-") ||
	    line_starts(line, "@@"))
		return 0;
	return refuse(reader->draft,
	    "line %zu of the reply must start with '" UPDATE "', '" ADD "' or '*** Delete File:'",
	    reader->at);
}

static int
read_envelope(struct reader *reader)
{
	bool begun = line_is(line_trim(reader->lines.at[reader->at]), BEGIN);
	size_t end = reader->at;

	while (end < reader->lines.count && !line_starts(reader->lines.at[end], END) &&
	    !reader_closes(reader, end))
		end++;
	if (end == reader->lines.count || (begun && !line_starts(reader->lines.at[end], END)))
		return refuse(reader->draft, "the patch is cut short: it has no '" END "' line");
	while (reader->at < end)
		if (read_section(reader) < 0)
			return -1;
	reader->at = end + !reader_closes(reader, end);
	return 0;
}

const struct format envelope_format = { starts, read_envelope };
