/* Unified diffs, with or without git's headers.  A hunk's counts are never trusted to end it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "edit/diff-header.h"
#include "edit/path.h"

/* One hunk's text.  A count is what its header promised, less the lines that have been read. */
struct body {
	struct lines old, new;
	bool numbered, no_context;
	long line, old_count, new_count;
	bool old_lacks_newline, new_lacks_newline;
};

static void
body_release(struct body *body)
{
	lines_release(&body->old);
	lines_release(&body->new);
}

static bool
is_hunk_header(struct line line)
{
	return line_is(line, "@@") || line_starts(line, "@@ ") || line_starts(line, "@@-");
}

static bool
starts(const struct reader *reader, size_t at)
{
	struct line line = reader_line(reader, at), next = reader_line(reader, at + 1);

	return line_starts(line, "diff --git ") || diff_labels_at(reader, at) ||
	    (is_hunk_header(line) && (reader->fence.marks || line_starts(line, "@@ -")) &&
	        next.len && strchr(" +-", *next.text));
}

static long
take_number(const char **at)
{
	char *end;
	long number = isdigit((unsigned char)**at) ? strtol(*at, &end, 10) : -1;

	if (number >= 0)
		*at = end;
	return number > LINE_LIMIT ? LINE_LIMIT + 1 : number;
}

static long
take_count(const char **at)
{
	if (**at != ',')
		return 1;
	++*at;
	return take_number(at);
}

static void
read_numbers(struct line line, struct body *body)
{
	const char *at = line.text + strspn(line.text, "@ ");

	if (*at++ != '-' || (body->line = take_number(&at)) < 0) {
		body->line = 0;
		return;
	}
	body->old_count = take_count(&at);
	body->no_context = body->old_count == 0;
	at += strspn(at, " +");
	body->numbered = take_number(&at) >= 0;
	body->new_count = take_count(&at);
}

static bool
is_bullet(struct line line)
{
	return line_starts(line, "- ") && line_indent(line_from(line, 1)) == 1;
}

static bool
ends_hunk(const struct reader *reader, const struct body *body, size_t at)
{
	struct line line = reader_line(reader, at);
	struct fence fence;

	/* With no fence, a list of remarks may follow a hunk that is complete. */
	if (!reader->fence.marks && body->numbered && !body->old_count && !body->new_count &&
	    !line.len && is_bullet(reader_line(reader, at + 1)))
		return true;
	/* Removing "-- a" and adding "++ b" looks like a pair of labels. */
	if (diff_labels_at(reader, at))
		return is_hunk_header(reader_line(reader, at + 2)) || body->old_count < 1 ||
		    body->new_count < 1;
	return at >= reader->lines.count || is_hunk_header(line) || line_starts(line, "diff -") ||
	    line_starts(line, "Index: ") || directive_format.starts(reader, at) ||
	    line_is(line, "*** End Patch") || (!line_indent(line) && fence_parse(line, &fence));
}

/*
 * A model often leaves the space off a line of context.  Such a line belongs to the hunk if a
 * change follows it.  Returns the index of that change, or NOWHERE.
 */
static size_t
next_change(const struct reader *reader, const struct body *body, size_t at)
{
	bool prose = false;

	for (; !ends_hunk(reader, body, at); at++) {
		struct line line = reader->lines.at[at];

		if (line_starts(line, "+") || line_starts(line, "-"))
			return at;
		prose |= line.len && *line.text != ' ';
		if (prose && !reader->fence.marks &&
		    (!line.len || (body->numbered && body->old_count < 1 && body->new_count < 1)))
			break;
	}
	return NOWHERE;
}

/* Whether the reply ends here, inside a fence. */
static bool
is_unclosed(const struct reader *reader)
{
	return reader->fence.marks && reader->at + 1 >= reader->lines.count &&
	    !reader_closes(reader, reader->at);
}

static void
add_line(struct body *body, char mark, struct line line)
{
	if (mark != '+') {
		lines_add(&body->old, line);
		body->old_count--;
	}
	if (mark != '-') {
		lines_add(&body->new, line);
		body->new_count--;
	}
}

static int
read_body(struct reader *reader, struct body *body)
{
	size_t sure = 0, empty = 0;
	char last = ' ';

	if (is_hunk_header(reader_line(reader, reader->at)))
		read_numbers(reader->lines.at[reader->at++], body);
	for (; !ends_hunk(reader, body, reader->at); reader->at++) {
		struct line line = reader->lines.at[reader->at];
		bool marked = !line.len || strchr(" +-", *line.text);

		if (line_starts(line, "\\ ")) {
			body->old_lacks_newline |= last != '+';
			body->new_lacks_newline |= last != '-';
			continue;
		}
		if (!marked && reader->at >= sure &&
		    (sure = next_change(reader, body, reader->at)) == NOWHERE)
			break;
		last = (char)(marked && line.len ? *line.text : ' ');
		empty = line.len ? 0 : empty + 1;
		add_line(body, last, line_from(line, marked));
	}
	/* Empty lines at the end only set the hunk off from what follows. */
	body->old.count -= empty;
	body->new.count -= empty;
	if (is_unclosed(reader) ||
	    (reader->at == reader->lines.count && body->numbered && body->new_count > 0 &&
	        last != ' '))
		return refuse(reader->draft, "the diff is cut short: the reply ends inside a hunk");
	return 0;
}

static int
apply_body(struct reader *reader, struct file *file, const struct body *body)
{
	struct draft *draft = reader->draft;
	struct hunk hunk = { "hunk", 0, body->old, body->new, body->line,
		.at_end = body->old_lacks_newline || body->new_lacks_newline };
	size_t at = 0;

	reader_number(reader, file, &hunk);
	if (draft_ignores(draft, file))
		return 0;
	if (file_read(draft, file) < 0)
		return -1;
	if (hunk.old.count) {
		if (hunk_apply(draft, file, &hunk) < 0)
			return -1;
	} else {
		/* With no lines to find, only a header that says as much can place the hunk. */
		while (
		    hunk.line && at < file->lines.count && file->lines.at[at++].number != hunk.line)
			;
		if (!hunk.line && draft_spend_on_whole(draft, file, hunk.new) < 0)
			return -1;
		if (file->lines.count &&
		    (!body->no_context ||
		        (hunk.line && file->lines.at[at - 1].number != hunk.line) ||
		        (!hunk.line && fragment_resembles(file->lines, hunk.new))))
			return refuse(draft,
			    "hunk %zu of '%.300s' has no lines of context, so its place is unknown",
			    hunk.number, file->path);
		if (draft_spend(draft, file->lines.count) < 0 ||
		    hunk_apply_at(draft, file, &hunk, at) < 0)
			return -1;
	}
	if (hunk.at_end && hunk.end == file->lines.count)
		file->no_last_newline = body->new_lacks_newline;
	return 0;
}

/* Moves to this file's next hunk, if it has one.  Only the first may lack a header. */
static bool
has_hunk(struct reader *reader, bool first)
{
	size_t at = reader->at;

	while (at < reader->lines.count && !reader->lines.at[at].len)
		at++;

	struct body none = { 0 };

	if (!is_hunk_header(reader_line(reader, at)) &&
	    !(first && next_change(reader, &none, at) != NOWHERE))
		return false;
	reader->at = at;
	return true;
}

#define BODY_AUTO __attribute__((cleanup(body_release)))

/* If *file is NULL, the first hunk's lines decide which file it is. */
static int
read_hunks(struct reader *reader, struct file **file, bool first)
{
	for (; has_hunk(reader, first); first = false) {
		BODY_AUTO struct body body = { 0 };
		size_t start = reader->at;

		if (read_body(reader, &body) < 0)
			return -1;
		if (!body.old.count && !body.new.count)
			continue;
		if ((!*file && reader_infer_file(reader, start, body.old, file) < 0) ||
		    apply_body(reader, *file, &body) < 0)
			return -1;
	}
	return 0;
}

static int
read_creation(struct reader *reader, const char *name, struct file **file)
{
	BODY_AUTO struct body body = { 0 };

	for (bool first = reader->fence.marks; has_hunk(reader, first); first = false)
		if (read_body(reader, &body) < 0)
			return -1;
	if (draft_at(reader->draft, name, file) < 0 || whole_write(reader, *file, body.new) < 0)
		return -1;
	if (!(*file)->ignored && body.new_lacks_newline)
		(*file)->no_last_newline = true;
	return 0;
}

static int
read_deletion(struct reader *reader, const char *name)
{
	BODY_AUTO struct body body = { 0 };

	while (has_hunk(reader, false))
		if (read_body(reader, &body) < 0)
			return -1;
	return draft_delete(reader->draft, name);
}

/* Two names that differ mean a rename to git, and two versions of one file to diff(1). */
static int
find_target(struct reader *reader, struct diff_header *header, struct file **file)
{
	struct draft *draft = reader->draft;
	struct file *old;

	if (!header->renames) {
		if (draft_find(draft, header->new, file) < 0)
			return -1;
		if (file_exists(*file))
			return 0;
		if (draft_find(draft, header->old, &old) < 0)
			return -1;
		if (!file_exists(old) && line_starts(reader_line(reader, reader->at), "@@ -0,0 ")) {
			header->creates = true;
			return 0;
		}
		if (!header->git || !file_exists(old))
			return draft_find_existing(draft, header->old, file);
	}
	if (draft_rename(draft, header->old, header->new) < 0)
		return -1;
	return draft_find_existing(draft, header->new, file);
}

int
unified_read_bare(struct reader *reader, const char *name)
{
	struct file *file = NULL;

	if (name && line_starts(reader_line(reader, reader->at), "@@ -0,0 ") &&
	    draft_find(reader->draft, name, &file) == 0 && !file_exists(file))
		return read_creation(reader, name, &file);
	if (name && draft_find_existing(reader->draft, name, &file) < 0)
		return -1;
	return read_hunks(reader, &file, true);
}

static int
read_diff(struct reader *reader)
{
	struct diff_header header = { 0 };
	struct file *file = NULL;

	if (is_hunk_header(reader->lines.at[reader->at]))
		return unified_read_bare(reader, name_above(reader, reader->at));
	if (diff_read_header(reader, &header) < 0)
		return -1;

	bool labelled = line_starts(reader_line(reader, reader->at - 1), "+++ ");

	if (is_unclosed(reader) || (reader->at == reader->lines.count && labelled))
		return refuse(
		    reader->draft, "the diff is cut short: the reply ends after a header");
	if (header.deletes)
		return read_deletion(reader, header.old);
	if (!header.creates && find_target(reader, &header, &file) < 0)
		return -1;
	if ((header.creates ? read_creation(reader, header.new, &file)
	                    : read_hunks(reader, &file, labelled)) < 0)
		return -1;
	if (header.mode.len && !draft_ignores(reader->draft, file))
		file_set_executable(file, line_starts(header.mode, "1007"));
	return 0;
}

const struct format unified_format = { starts, read_diff };
