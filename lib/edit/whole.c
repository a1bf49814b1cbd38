/* Whole files: a path, and then a fenced block with all of the file's lines. */
#include <string.h>

#include "edit/path.h"
#include "edit/reader.h"

#define LOOSE_LIMIT 20 /* With more blocks than this, a reply is an explanation. */

static bool
is_like(const struct fence *outer, struct line line, struct fence *fence)
{
	return fence_parse(line, fence) && fence->mark == outer->mark &&
	    fence->marks >= outer->marks && !fence->indent;
}

/*
 * A bare fence in prose may open an example.  It does so if text follows at once, and if both its
 * own end and the file's are still to come.
 */
static bool
opens_example(const struct reader *reader, const struct fence *outer, size_t at)
{
	struct line next = reader_line(reader, at + 1);
	struct fence fence;
	size_t later = 0;

	if (line_is_blank(next) || fence_parse(next, &fence) ||
	    (fence_parse(reader_line(reader, at + 2), &fence) && name_alone(reader->draft, next)))
		return false;
	while (later < 2 && ++at < reader->lines.count)
		if (is_like(outer, reader->lines.at[at], &fence) && !later++ && fence.info.len)
			return false;
	return later == 2;
}

static size_t
count_long_quotes(struct line line)
{
	size_t count = 0;

	for (size_t i = 0; i + 3 <= line.len; i++)
		if (memcmp(line.text + i, "\"\"\"", 3) == 0) {
			count++;
			i += 2;
		}
	return count;
}

size_t
whole_find_end(const struct reader *reader, const struct fence *outer, const char *name)
{
	bool prose = name ? path_is_prose(name) : line_is_among(outer->info, "markdown md");
	bool in_example = false;
	size_t quotes = 0, at;
	struct fence fence;

	for (at = reader->at + 1; at < reader->lines.count; at++) {
		quotes += count_long_quotes(reader->lines.at[at]);
		if (!is_like(outer, reader->lines.at[at], &fence))
			continue;
		if (in_example)
			in_example = fence.info.len;
		else if (fence.info.len ||
		    ((prose || quotes % 2) && opens_example(reader, outer, at)))
			in_example = true;
		else
			break;
	}
	return at;
}

static int
replace_all(struct draft *draft, struct file *file, struct lines lines)
{
	LINES_AUTO struct lines old = { 0 };

	lines_replace(&old, 0, 0, file->lines);
	return file_splice(draft, file, 0, old, lines);
}

int
whole_write(struct reader *reader, struct file *file, struct lines lines)
{
	BUF_AUTO struct buf why = { 0 };
	struct draft *draft = reader->draft;

	/* A test that is only copied out is no edit to it. */
	if ((file->read && lines_equal(file->lines, lines)) || draft_ignores(draft, file))
		return 0;
	if (!file_exists(file))
		file_create(file);
	if (file_read(draft, file) < 0 || file_adopt(draft, file, lines) < 0 ||
	    draft_spend_on_whole(draft, file, lines) < 0)
		return -1;

	size_t placeholder = fragment_placeholder(file->lines, lines);

	if (placeholder != NOWHERE) {
		struct line line = line_trim(lines.at[placeholder]);

		return refuse(draft,
		    "the new '%.300s' has the placeholder '%.*s', which would delete the code that "
		    "it stands for; write out every line of the file",
		    file->path, LINE_ARGS(line));
	}
	if (fragment_of(file->lines, lines, &reader->removals, &why))
		return refuse(draft,
		    "the block for '%.300s' is only a part of the file: %s. Write out every line of "
		    "the file. If you mean to remove something, say in a sentence what you remove, "
		    "by name",
		    file->path, why.data);
	return replace_all(draft, file, lines);
}

/* Whether the block is a command or its output, and not the text of this file. */
static bool
is_command(struct line language, const char *path, struct lines body)
{
	if (line_is_among(language, "console output shell-session terminal"))
		return true;
	return fence_is_shell(language) && !(body.count && line_starts(body.at[0], "#!")) &&
	    !path_fits(path_base(path), "*sh *.bats *rc *.env* .env* .*ignore .*profile *file");
}

static bool
is_fragment(struct reader *reader, const struct file *file, struct lines body)
{
	BUF_AUTO struct buf why = { 0 };

	return fragment_of(file->lines, body, &reader->removals, &why);
}

/* Whether the block only repeats some of the file's lines.  Returns -1 on failure. */
static int
is_quotation(struct reader *reader, struct file *file, struct lines body)
{
	struct hunk hunk = { .old = lines_trim(body) };
	struct places found;

	if (!file_exists(file) || !hunk.old.count || file_read(reader->draft, file) < 0)
		return 0;
	if (hunk_find(reader->draft, file, &hunk, &found) < 0 ||
	    draft_spend_on_whole(reader->draft, file, body) < 0)
		return -1;
	return found.count &&
	    (is_fragment(reader, file, body) ||
	        (!reader->removals.count &&
	            3 * lines_not_blank(body) < 2 * lines_not_blank(file->lines)));
}

/* A name that lacks its directory means a shown file only if the block is like that file. */
static int
find_target(struct draft *draft, const char *name, struct lines body, struct file **file)
{
	if (draft_find(draft, name, file) < 0)
		return -1;
	if (!file_exists(*file) || path_fits(name, "[ab]/*") ||
	    (file_read(draft, *file) == 0 &&
	        (fragment_resembles((*file)->lines, body) ||
	            fragment_resembles(body, (*file)->lines))))
		return 0;
	return draft_at(draft, name, file);
}

/* Whether the first line is the file's name, and no line of the file. */
static bool
starts_with_name(struct draft *draft, struct file *file, struct lines body, bool named_outside)
{
	const char *name = body.count ? name_alone(draft, body.at[0]) : NULL;

	if (!name || strcmp(path_base(name), path_base(file->path)) != 0 ||
	    (named_outside && !line_is(line_trim(body.at[0]), name)))
		return false;
	return !file->read || !file->lines.count || !line_equal(file->lines.at[0], body.at[0]);
}

/* A script's first line may run a file, and a listing's may be one, so those are no names. */
static const char *
name_inside(struct draft *draft, const struct fence *fence, struct lines body)
{
	const char *name = body.count > 1 ? name_alone(draft, body.at[0]) : NULL;
	bool bare = name && line_is(line_trim(body.at[0]), name);

	if (name && fence_is_shell(fence->info))
		return line_starts(body.at[1], "#!") ? name : NULL;
	return bare && name_alone(draft, body.at[1]) ? NULL : name;
}

static int
read_named(struct reader *reader, const struct loose_block *block, const char *name, bool outside)
{
	struct draft *draft = reader->draft;
	struct lines body = block->body;
	struct file *file;

	if (!block->closed)
		return refuse(
		    draft, "the block for '%.300s' is cut short: it has no closing fence", name);
	if (find_target(draft, name, body, &file) < 0)
		return -1;
	if (starts_with_name(draft, file, body, outside))
		body = lines_view(body, 1, body.count);

	int quoted = is_quotation(reader, file, body);

	if (quoted)
		return quoted < 0 ? -1 : 0;
	/* After blocks or hunks for a file, a part of it only shows what they have done. */
	if (json_is(json_key(reader->numbers, file->path), JSON_NUMBER) &&
	    is_fragment(reader, file, body))
		return 0;
	reader_count_edit(reader, block->line);
	return whole_write(reader, file, body);
}

static const char *
name_of_new_file(struct reader *reader, size_t at)
{
	const char *name = name_to_create(reader, at);
	struct file *file;

	return name && draft_find(reader->draft, name, &file) == 0 && !file_exists(file) ? name
	                                                                                 : NULL;
}

int
whole_read(struct reader *reader, const struct fence *fence, const char *name, size_t end)
{
	struct loose_block block = { lines_view(reader->lines, reader->at + 1, end), fence->info,
		reader->at, end < reader->lines.count };
	const char *inside = name ? NULL : name_inside(reader->draft, fence, block.body);

	if (!name)
		name = inside ? inside : name_of_new_file(reader, reader->at);
	reader->at = end + block.closed;
	/* A name in a fence of its own belongs to the next fence. */
	if (!name && block.body.count == 1 && name_alone(reader->draft, block.body.at[0]) &&
	    !fence_is_shell(fence->info))
		return 0;
	reader->floor = reader->at;
	if (name && !is_command(block.language, name, block.body))
		return read_named(reader, &block, name, !inside);
	if (!fence_is_diff(fence->info))
		buf_add(&reader->loose, &block, sizeof block);
	return 0;
}

/* Whether the block leaves out the file's first or last lines, as an excerpt does. */
static bool
lacks_an_end(struct lines old, struct lines new)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);

	for (struct change change = { 0 }; lines_next_change(old, new, kept, &change);) {
		size_t lost = lines_not_blank(lines_view(old, change.old_from, change.old_to));
		size_t gained = lines_not_blank(lines_view(new, change.new_from, change.new_to));

		if ((change.new_from == 0 || change.new_to == new.count) &&
		    lost > 2 * gained + (gained ? 2 : 0))
			return true;
	}
	return false;
}

static bool
is_rewrite(struct reader *reader, const struct loose_block *block, struct file *file)
{
	struct lines old = lines_trim(file->lines), new = lines_trim(block->body);

	if (!old.count || !new.count || is_command(block->language, file->path, new))
		return false;
	if (!block->closed)
		return line_equal(old.at[0], new.at[0]);
	return (fragment_resembles(old, new) || fragment_is_tiny_rewrite(old, new)) &&
	    !lines_equal(old, new) && !lacks_an_end(old, new) &&
	    (fragment_placeholder(old, new) != NOWHERE || !is_fragment(reader, file, new));
}

/* Sets *found to the only file that the block rewrites, and that no other edit has changed. */
static int
find_rewritten(struct reader *reader, const struct loose_block *block, struct file **found)
{
	struct draft *draft = reader->draft;

	*found = NULL;
	for (size_t i = 0; i < draft->count; i++) {
		struct file *file = draft->files[i];

		if (!file->shown || !file_exists(file) || file->edited ||
		    file_read(draft, file) < 0)
			continue;
		if (draft_spend_on_whole(draft, file, block->body) < 0)
			return -1;
		if (!is_rewrite(reader, block, file))
			continue;
		if (*found)
			return refuse(draft,
			    "a block names no file, and could be '%.300s' or '%.300s'; put the path alone "
			    "on the line before it",
			    (*found)->path, file->path);
		*found = file;
	}
	return 0;
}

int
whole_read_loose(struct reader *reader)
{
	const struct loose_block *blocks = (const struct loose_block *)reader->loose.data;
	size_t count = reader->loose.len / sizeof *blocks;
	struct file *files[LOOSE_LIMIT];

	if (count > LOOSE_LIMIT)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (find_rewritten(reader, &blocks[i], &files[i]) < 0)
			return -1;
	for (size_t i = 0; i < count; i++) {
		if (!files[i])
			continue;
		if (!blocks[i].closed)
			return refuse(reader->draft,
			    "the block for '%.300s' is cut short: it has no closing fence",
			    files[i]->path);
		if (files[i]->edited && !lines_equal(files[i]->lines, blocks[i].body))
			return refuse(reader->draft,
			    "the reply has two versions of '%.300s'; give one, with the path alone on "
			    "the line before it",
			    files[i]->path);
		reader_count_edit(reader, blocks[i].line);
		if (whole_write(reader, files[i], blocks[i].body) < 0)
			return -1;
	}
	return 0;
}
