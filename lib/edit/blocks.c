/* Search-and-replace blocks: <<<<<<< SEARCH, the old lines, =======, the new, >>>>>>> REPLACE. */
#include <string.h>

#include "edit/path.h"
#include "edit/reader.h"

/* Whether the line starts with 5 to 9 of the mark.  *rest is what follows them. */
static bool
has_marks(struct line line, char mark, struct line *rest)
{
	size_t count = 0;

	line = line_trim(line);
	while (count < line.len && line.text[count] == mark)
		count++;
	if (count < 5 || count > 9)
		return false;
	*rest = line_trim(line_from(line, count));
	return true;
}

static bool
is_head(struct line line, struct line *rest)
{
	return has_marks(line, '<', rest) && line_skip(rest, "SEARCH");
}

static bool
is_divider(struct line line)
{
	struct line rest;

	return has_marks(line, '=', &rest) && !rest.len;
}

static bool
is_tail(struct line line)
{
	struct line rest;

	return has_marks(line, '>', &rest) && line_skip(&rest, "REPLACE");
}

/* A marker that is malformed counts too, so that its block is refused and not passed over. */
bool
blocks_is_marker(struct line line)
{
	line = line_trim(line);
	return (line_starts(line, "<<<") && line_has_word(line, "SEARCH") &&
	           !line_has(line, "REPLACE")) ||
	    (line_starts(line, ">>>>") && line_has_word(line, "REPLACE"));
}

static bool
starts(const struct reader *reader, size_t at)
{
	struct line line = line_trim(reader_line(reader, at));

	return blocks_is_marker(line) ||
	    (at + 1 == reader->lines.count && line_starts(line, "<<<"));
}

static size_t
next_divider(struct lines body, size_t from)
{
	while (from < body.count && !is_divider(body.at[from]))
		from++;
	return from;
}

/* Sets *body to the lines between the block's outer markers, and moves past it. */
static int
read_body(struct reader *reader, const char *name, struct lines *body)
{
	size_t head = reader->at, end = head + 1;
	struct line rest;
	struct fence fence;

	while (end < reader->lines.count && !is_tail(reader->lines.at[end]) &&
	    !is_head(reader->lines.at[end], &rest))
		end++;
	*body = lines_view(reader->lines, head + 1, end);

	size_t first = next_divider(*body, 0), second = next_divider(*body, first + 1);

	if (!is_tail(reader_line(reader, end))) {
		/* Some models close a block with a second divider. */
		end = head + 1 + second;
		if (second >= body->count || (name && path_is_prose(name)) ||
		    !fence_parse(reader_line(reader, end + 1), &fence) || fence.info.len)
			return refuse(reader->draft,
			    "the block%s%.300s%s at line %zu of the reply is cut short: it has no "
			    "'>>>>>>> REPLACE' line",
			    name ? " for '" : "", name ? name : "", name ? "'" : "", head + 1);
		body->count = second;
	}
	if (first >= body->count)
		return refuse(reader->draft,
		    "the block at line %zu of the reply has no '=======' line between its old and "
		    "new lines",
		    head + 1);
	reader->at = end + 1;
	return 0;
}

static int
is_found(struct draft *draft, const struct file *file, struct lines old)
{
	struct hunk hunk = { .old = lines_trim(old) };
	struct places found = { 0 };

	if (hunk.old.count && hunk_find(draft, file, &hunk, &found) < 0)
		return -1;
	return found.count > 0;
}

/* A heading's underline looks like a divider.  It is one of the old lines if the file has it. */
static int
split(struct draft *draft, const struct file *file, struct lines body, struct hunk *hunk)
{
	size_t divider = next_divider(body, 0);

	for (size_t next; (next = next_divider(body, divider + 1)) < body.count; divider = next) {
		int found = divider ? is_found(draft, file, lines_view(body, 0, divider + 1)) : 0;

		if (found < 0)
			return -1;
		if (!found)
			break;
	}
	hunk->old = lines_view(body, 0, divider);
	hunk->new = lines_view(body, divider + 1, body.count);
	if (path_is_prose(file->path) || !divider || divider != next_divider(body, 0))
		return 0;
	if (hunk->new.count && is_divider(hunk->new.at[hunk->new.count - 1]))
		hunk->new.count--;

	/* In code, an underline is as long as its heading, and anything else is a stray divider. */
	for (size_t at = 0; (at = next_divider(hunk->new, at)) < hunk->new.count; at++)
		if (!at || line_trim(hunk->new.at[at - 1]).len != line_trim(hunk->new.at[at]).len)
			return refuse(draft,
			    "block %zu of '%.300s' has more than one '=======' line", hunk->number,
			    file->path);
	return 0;
}

/* Drops the file's name and a fence from around one half of a block. */
static struct lines
unwrap(struct lines half, const char *path)
{
	struct fence fence;

	if (half.count &&
	    (line_is(line_trim(half.at[0]), path) ||
	        line_is(line_trim(half.at[0]), path_base(path))))
		half = lines_view(half, 1, half.count);
	if (half.count >= 2 && !path_is_prose(path) && fence_parse(half.at[0], &fence) &&
	    fence_parse(half.at[half.count - 1], &fence))
		half = lines_view(half, 1, half.count - 1);
	return half;
}

static size_t
next_dots(struct lines lines)
{
	size_t at = 0;

	while (at < lines.count && !line_is(line_trim(lines.at[at]), "..."))
		at++;
	return at;
}

static size_t
count_dots(struct lines lines)
{
	size_t count = 0;

	for (size_t i = 0; i < lines.count; i++)
		count += line_is(line_trim(lines.at[i]), "...");
	return count;
}

/* A line of "..." in both halves stands for lines that stay, so each piece is a hunk. */
static int
apply_pieces(struct draft *draft, struct file *file, struct hunk *whole)
{
	struct lines old = whole->old, new = whole->new;
	struct hunk piece = *whole;

	for (;;) {
		size_t old_end = next_dots(old), new_end = next_dots(new);

		piece.old = lines_view(old, 0, old_end);
		piece.new = lines_view(new, 0, new_end);
		piece.from = piece.end;
		if (!lines_not_blank(piece.old) && lines_not_blank(piece.new))
			return hunk_refuse_missing(draft, file, whole);
		if (lines_not_blank(piece.old) && hunk_apply(draft, file, &piece) < 0)
			return -1;
		if (old_end == old.count)
			return 0;
		old = lines_view(old, old_end + 1, old.count);
		new = lines_view(new, new_end + 1, new.count);
	}
}

/* With no old lines, a block makes a file, or adds to the end of one that exists. */
static int
create_or_append(struct reader *reader, struct file *file, struct hunk *hunk)
{
	if (!file_exists(file) || !lines_not_blank(file->lines))
		return whole_write(reader, file, hunk->new);
	if (draft_spend_on_whole(reader->draft, file, hunk->new) < 0)
		return -1;
	if (!fragment_resembles(file->lines, hunk->new)) {
		hunk->old.count = 0;
		return hunk_apply_at(reader->draft, file, hunk, file->lines.count);
	}
	if (!json_is(file->original, JSON_OBJECT))
		return whole_write(reader, file, hunk->new);
	return refuse(reader->draft,
	    "block %zu of '%.300s' has no lines to search for, but the file exists; put the lines "
	    "that are to change after '<<<<<<< SEARCH'",
	    hunk->number, file->path);
}

static int
apply(struct reader *reader, struct file *file, struct lines body)
{
	struct draft *draft = reader->draft;
	struct hunk hunk = { "block" };

	reader_number(reader, file, &hunk);
	if (draft_ignores(draft, file))
		return 0;
	if ((file_exists(file) && file_read(draft, file) < 0) ||
	    split(draft, file, body, &hunk) < 0)
		return -1;
	if (!lines_not_blank(hunk.old)) {
		if (hunk.new.count && !line_is(line_trim(hunk.new.at[0]), path_base(file->path)))
			hunk.new = unwrap(hunk.new, file->path);
		return create_or_append(reader, file, &hunk);
	}

	size_t dots = count_dots(hunk.old);
	struct lines bare = unwrap(hunk.old, file->path);
	bool wrapped = bare.count < hunk.old.count && lines_not_blank(bare);
	int found = dots || wrapped ? is_found(draft, file, hunk.old) : 1;

	if (found < 0)
		return -1;
	if (!found && wrapped) {
		hunk.old = bare;
		hunk.new = unwrap(hunk.new, file->path);
	}
	if (!found && dots && dots == count_dots(hunk.new))
		return apply_pieces(draft, file, &hunk);
	return hunk_apply(draft, file, &hunk);
}

/* A name for a new file is taken as it stands, unless it is one that exists behind a/ or b/. */
static int
find_target(
    struct reader *reader, size_t head, const char *name, struct lines old, struct file **file)
{
	struct draft *draft = reader->draft;
	bool creates = !lines_not_blank(old);

	if (!name && creates)
		name = name_to_fill(reader, head);
	if (!name)
		return reader_infer_file(reader, head, old, file);
	if (!creates)
		return draft_find_existing(draft, name, file);
	return path_fits(name, "[ab]/*") ? draft_find(draft, name, file)
	                                 : draft_at(draft, name, file);
}

static int
read_block(struct reader *reader)
{
	size_t head = reader->at;
	struct line rest;
	struct lines body;
	struct file *file;

	if (!is_head(reader->lines.at[head], &rest))
		return refuse(reader->draft,
		    "the block at line %zu of the reply is malformed or cut short; a block has the "
		    "lines '<<<<<<< SEARCH', '=======' and '>>>>>>> REPLACE', in that order",
		    head + 1);
	line_skip(&rest, ":");

	const char *name = name_alone(reader->draft, rest);

	if (!name)
		name = name_above(reader, head);
	if (read_body(reader, name, &body) < 0 ||
	    find_target(reader, head, name, lines_view(body, 0, next_divider(body, 0)), &file) < 0)
		return -1;
	return apply(reader, file, body);
}

const struct format blocks_format = { starts, read_block };
