#include <string.h>

#include "edit/path.h"
#include "edit/reader.h"

/* Whole files are not here: a fenced block is one if none of these starts in it. */
static const struct format *const formats[] = { &blocks_format, &envelope_format, &directive_format,
	&unified_format };

struct line
reader_line(const struct reader *reader, size_t at)
{
	return at < reader->lines.count ? reader->lines.at[at] : (struct line){ "" };
}

bool
fence_parse(struct line line, struct fence *fence)
{
	struct line rest = line_trim(line);
	size_t marks = 0;

	if (!line_starts(rest, "```") && !line_starts(rest, "~~~"))
		return false;
	while (marks < rest.len && rest.text[marks] == *rest.text)
		marks++;
	*fence = (struct fence){ *rest.text, marks, line_indent(line),
		line_trim(line_from(rest, marks)) };
	return !line_has(fence->info, "``");
}

bool
fence_is_shell(struct line info)
{
	return line_is_among(info, "bash sh shell zsh console");
}

bool
fence_is_diff(struct line info)
{
	return line_is_among(info, "diff patch udiff");
}

bool
reader_closes(const struct reader *reader, size_t at)
{
	struct fence fence;

	return reader->fence.marks && fence_parse(reader_line(reader, at), &fence) &&
	    fence.mark == reader->fence.mark && !fence.info.len && !fence.indent;
}

void
reader_count_edit(struct reader *reader, size_t at)
{
	if (!reader->edits++)
		reader->first = at;
}

void
reader_number(struct reader *reader, struct file *file, struct hunk *hunk)
{
	hunk->number = (size_t)json_number(json_key(reader->numbers, file->path), "") + 1;
	json_set(&reader->numbers, file->path, json_count((long long)hunk->number));
	reader->last = file;
}

/* The files that a hunk with no name may be for, and those of them that have its lines. */
struct inference {
	struct hunk hunk;
	struct file *tried, *matching, *rival;
	bool several_tried;
};

static int
consider(struct draft *draft, struct file *file, struct inference *so_far)
{
	struct places found = { 0 };

	if (!file_exists(file) || file == so_far->matching || file_read(draft, file) < 0)
		return 0;
	so_far->several_tried |= so_far->tried && so_far->tried != file;
	so_far->tried = file;
	if (so_far->hunk.old.count && hunk_find(draft, file, &so_far->hunk, &found) < 0)
		return -1;
	if (found.count)
		*(so_far->matching ? &so_far->rival : &so_far->matching) = file;
	return 0;
}

int
reader_infer_file(struct reader *reader, size_t at, struct lines old, struct file **file)
{
	struct draft *draft = reader->draft;
	struct inference so_far = { { .old = lines_trim(old) } };
	struct line sentence = reader_line(reader, name_line_above(reader, at));

	if (reader->last && consider(draft, reader->last, &so_far) < 0)
		return -1;
	for (const char *name; (name = name_next_mention(draft, &sentence));)
		if (draft_find(draft, name, file) == 0 && consider(draft, *file, &so_far) < 0)
			return -1;

	bool any_shown = !reader->last && !so_far.matching;

	for (size_t i = 0; any_shown && i < draft->count; i++)
		if (draft->files[i]->shown && consider(draft, draft->files[i], &so_far) < 0)
			return -1;
	if (so_far.matching && so_far.rival)
		return refuse(draft,
		    "an edit names no file, and matches both '%.300s' and '%.300s'; put the path "
		    "alone on the line before it",
		    so_far.matching->path, so_far.rival->path);
	*file = so_far.matching    ? so_far.matching
	    : so_far.several_tried ? reader->last
	                           : so_far.tried;
	if (!*file)
		return refuse(draft,
		    "the edit at line %zu of the reply names no file, and matches none that was "
		    "shown; put the path alone on the line before it",
		    at + 1);
	return 0;
}

static const struct format *
format_at(const struct reader *reader, size_t at)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		if (formats[i]->starts(reader, at))
			return formats[i];
	return NULL;
}

/* A fence in a list is indented, and so is all that it holds. */
static int
outdent(struct reader *reader, struct fence *fence)
{
	size_t end = reader->at + 1;
	bool evenly = true;

	for (struct fence other; fence->indent && end < reader->lines.count; end++) {
		struct line line = reader->lines.at[end];

		if (fence_parse(line, &other) && other.indent <= fence->indent && !other.info.len &&
		    other.marks >= fence->marks) {
			reader->lines.at[end] = line_trim(line);
			break;
		}
		evenly &= line_is_blank(line) || line_indent(line) >= fence->indent;
	}
	for (size_t i = reader->at + 1; evenly && i < end; i++)
		reader->lines.at[i] = line_from(reader->lines.at[i], fence->indent);
	fence->indent = 0;
	return draft_spend(reader->draft, 10 * (end - reader->at));
}

/* Whether the fence holds edits, as opposed to a file or a snippet. */
static bool
holds_edits(const struct reader *reader, const struct fence *fence, const char *name, size_t end)
{
	bool is_diff = fence_is_diff(fence->info);
	bool shell = fence_is_shell(fence->info);
	size_t seen = 0;
	struct fence inner;

	if (name && path_fits(name, "*.diff *.patch") &&
	    !blocks_is_marker(reader_line(reader, reader->at + 1)))
		return false;
	for (size_t at = reader->at + 1; at < end; at++) {
		const struct format *format = format_at(reader, at);

		/* Prose may have an example of any format, in a fence of its own. */
		if (name && path_is_prose(name) && fence_parse(reader->lines.at[at], &inner))
			return false;
		if (format == &unified_format
		        ? is_diff || seen < (shell || name ? 1 : 2)
		        : format && (format == &blocks_format || !name || !seen))
			return true;
		seen += !line_is_blank(reader->lines.at[at]);
	}
	return false;
}

/* A diff with no header shows itself by its fence, or by a line of the file with - before it. */
static bool
holds_bare_diff(struct reader *reader, const struct fence *fence, const char *name, size_t end)
{
	HASHES_AUTO struct hashes real = { 0 };
	struct file *file;

	if (path_fits(name, "*.diff *.patch"))
		return false;
	if (fence_is_diff(fence->info))
		return true;
	if (path_is_prose(name) || path_fits(name, "*.yml *.yaml") ||
	    draft_find(reader->draft, name, &file) < 0 || !file_exists(file) ||
	    file_read(reader->draft, file) < 0 ||
	    draft_spend(reader->draft, 10 * file->lines.count) < 0)
		return false;
	hashes_add_lines(&real, file->lines);
	for (size_t at = reader->at + 1; at + 1 < end; at++) {
		struct line line = reader->lines.at[at], rest = line_from(line, 1);

		if (line_starts(line, "-") && line_starts(reader->lines.at[at + 1], "+") &&
		    !line_is_blank(rest) && hashes_find(&real, rest.hash) != NOWHERE &&
		    hashes_find(&real, line.hash) == NOWHERE)
			return true;
	}
	return false;
}

static int
read_fence(struct reader *reader, struct fence *fence)
{
	const char *name = name_in_fence(reader->draft, fence);
	size_t above = name_line_above(reader, reader->at);

	if (!name && above != NOWHERE)
		name = name_expected(reader->draft, reader->lines.at[above]);
	if (outdent(reader, fence) < 0)
		return -1;

	size_t end = whole_find_end(reader, fence, name);

	if (draft_spend(reader->draft, 10 * (end - reader->at)) < 0)
		return -1;
	reader->fence = *fence;
	if (holds_edits(reader, fence, name, end)) {
		reader->at++;
		return 0;
	}
	if (name && holds_bare_diff(reader, fence, name, end)) {
		reader_count_edit(reader, reader->at++);
		return unified_read_bare(reader, name);
	}
	reader->fence.marks = 0;
	return whole_read(reader, fence, name, end);
}

int
reader_run(struct reader *reader)
{
	while (reader->at < reader->lines.count) {
		const struct format *format = format_at(reader, reader->at);
		struct fence fence;

		if (reader->edits >= EDIT_LIMIT && format)
			return refuse(
			    reader->draft, "the reply has more than %d edits", EDIT_LIMIT);
		if (format) {
			reader_count_edit(reader, reader->at);
			if (format->read(reader) < 0)
				return -1;
			reader->floor = reader->at;
		} else if (!fence_parse(reader->lines.at[reader->at], &fence)) {
			reader->at++;
		} else if (reader->fence.marks && !fence.info.len) {
			reader->fence.marks = 0;
			reader->at++;
		} else if (read_fence(reader, &fence) < 0) {
			return -1;
		}
	}
	return whole_read_loose(reader);
}
