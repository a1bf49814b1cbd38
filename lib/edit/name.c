/* Finds the names of files in the many ways that models write them. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "edit/path.h"
#include "edit/reader.h"

#define EXAMPLE "path/to/"
#define LOOK_BACK 6     /* lines */
#define MARKUP_LIMIT 30 /* marks around a name */

static bool
skip_any(struct line *line, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (line_skip(line, *prefixes))
			return true;
	return false;
}

static bool
drop_any(struct line *line, const char *const *suffixes)
{
	for (; *suffixes; suffixes++)
		if (line_ends(*line, *suffixes)) {
			line->len -= strlen(*suffixes);
			return true;
		}
	return false;
}

static bool
skip_list_number(struct line *line)
{
	size_t digits = 0;

	while (digits < line->len && isdigit((unsigned char)line->text[digits]))
		digits++;

	struct line rest = line_from(*line, digits);

	if (!digits || !(line_skip(&rest, ". ") || line_skip(&rest, ") ")))
		return false;
	*line = rest;
	return true;
}

static struct line
without_markup(struct line line)
{
	static const char *const before[] = { "#", "*", "`", "\"", "'", "- ", "-- ", "// ", "/* ",
		"<!--", "; ", "> ", "=== ", "--- ", "file:", "filename:", "file name:", "filepath:",
		"file path:", "path:", "new file:", "updated file:", "modified file:", "updated ",
		"modified ", "file ", "<file>", "<path>", NULL };
	static const char *const after[] = { "*/", "-->", "*", "`", "\"", "'", ":", " ===", " ---",
		" (new)", " (new file)", " (updated)", " (modified)", " (fixed)", "</file>",
		"</path>", NULL };

	for (int i = 0; i < MARKUP_LIMIT; i++) {
		line = line_trim(line);
		if (!skip_any(&line, before) && !skip_list_number(&line) && !drop_any(&line, after))
			break;
	}
	return line;
}

/* Whether a word has the form of a path.  A word that merely could be one, such as "Output", has
 * not. */
static bool
looks_like_path(const char *word)
{
	const char *base = path_base(word), *dot = strrchr(base, '.');
	size_t len = strlen(word);

	if (word[strcspn(word, " \t<>|;=,\"`*?{}:")] || !*base || word[len - 1] == '.' ||
	    word[len - 1] == ')')
		return false;
	/* These keep out a heading such as "1.2", "calendar.isleap" or "Input/Output". */
	if (base != word && (dot || !path_fits(word, "[A-Z]*[a-z]/[A-Z][a-z]*")))
		return true;
	if (dot && !dot[1 + strspn(dot + 1, "0123456789")])
		return isalpha((unsigned char)*word);
	if (dot)
		return *word == '.' || strlen(dot) <= 6 ||
		    path_fits(dot,
		        ".config .example .gemspec .gradle .graphql .markdown .properties .service .svelte .template");
	return path_fits(base,
	    "[Mm]akefile GNUmakefile Dockerfile Containerfile Gemfile Rakefile Procfile "
	    "Justfile LICENSE README CHANGELOG VERSION");
}

/* Markdown may have a backslash before an underscore. */
static const char *
keep_unescaped(struct draft *draft, struct line line)
{
	BUF_AUTO struct buf name = { 0 };

	for (size_t i = 0; i < line.len; i++)
		if (line.text[i] != '\\' || i + 1 == line.len || line.text[i + 1] != '_')
			buf_add(&name, line.text + i, 1);
	return draft_keep(draft, buf_string(&name), name.len);
}

static bool
is_shown(const struct draft *draft, struct line line)
{
	AUTO_FREE char *path = xformat("%.*s", LINE_ARGS(line));
	jv place = json_key(draft->index, path);

	return json_is(place, JSON_NUMBER) && draft->files[(size_t)json_number(place, "")]->shown;
}

/* "Add main.py" may open a sentence of the task too, and "in main.py" may stand anywhere. */
static bool
is_named_by_task(const struct draft *draft, const char *name)
{
	const char *task = draft->task, *at = strstr(task, name);
	struct line first = line_of(name, strcspn(name, " "));

	if (!at || at == task ||
	    line_is_among(first, "the in to into of for and as add create write edit fix update"))
		return false;
	return strchr("`\"'", at[-1]) ||
	    (at[-1] == ' ' && at - task > 1 && isalpha((unsigned char)at[-2]));
}

const char *
name_alone(struct draft *draft, struct line line)
{
	line = line_trim(line);
	if (!line.len || line.len > 2 * PATH_LIMIT || line_starts(line, "#!"))
		return NULL;
	if (is_shown(draft, line))
		return draft_keep(draft, line.text, line.len);

	struct line bare = without_markup(line);
	const char *name = keep_unescaped(draft, bare);

	/* A small model copies the directory, or the whole path, of the example in its prompt. */
	if (text_starts(name, EXAMPLE) && !is_shown(draft, bare))
		return path_fits(name, EXAMPLE "file.*") ? NULL : name + strlen(EXAMPLE);
	if (bare.len && (is_shown(draft, bare) || looks_like_path(name)))
		return name;

	/* A name with spaces needs quotes, a directory before its first space, or the task's word.
	 */
	AUTO_FREE char *joined = xformat("%s", name);
	bool quoted = bare.text > line.text && strchr("`\"'", bare.text[-1]) &&
	    bare.text[bare.len] == bare.text[-1];

	for (char *at = joined; (at = strchr(at, ' '));)
		*at = '_';
	return strchr(name, '.') && looks_like_path(joined) &&
	        (quoted || strcspn(name, "/") < strcspn(name, " ") || is_named_by_task(draft, name))
	    ? name
	    : NULL;
}

static bool
is_one_word(struct line line)
{
	return line.len && line.len <= PATH_LIMIT && !line_has(line, " ") &&
	    isalnum((unsigned char)*line.text) && !line_starts(line, EXAMPLE);
}

const char *
name_expected(struct draft *draft, struct line line)
{
	const char *name = name_alone(draft, line);
	struct file *file;

	line = without_markup(line);
	if (name || !is_one_word(line))
		return name;
	return draft_at(draft, keep_unescaped(draft, line), &file) == 0 && file_exists(file)
	    ? file->path
	    : NULL;
}

const char *
name_unquoted(struct draft *draft, struct line line)
{
	line = line_trim(line);
	if (line_ends(line, " ***"))
		line = line_trim(line_of(line.text, line.len - 3));
	if (line.len > 2 && strchr("`\"'", *line.text) && line.text[line.len - 1] == *line.text)
		line = line_of(line.text + 1, line.len - 2);
	return draft_keep(draft, line.text, line.len);
}

/* The forms are ```a.py, ```python a.py, ```python:a.py and ```python title="a.py". */
const char *
name_in_fence(struct draft *draft, const struct fence *fence)
{
	size_t start = fence->info.len;

	while (start && !strchr(" :=", fence->info.text[start - 1]))
		start--;

	struct line word = line_from(fence->info, start);

	if (line_is_among(word, "makefile dockerfile") && !start)
		return NULL;
	if (!start && !line_has(word, ".") && !line_has(word, "/"))
		return NULL;
	return name_alone(draft, word);
}

/* Models that have learnt from aider put such a tag in place of a fence. */
static bool
opens_with_tag(struct line line)
{
	static const char *const tags[] = { "<source>", "<code>", "<pre>", "<codeblock>",
		"<sourcecode>", NULL };

	line = line_trim(line);
	return skip_any(&line, tags) && !line_has(line, " ") && !line_has(line, "<");
}

size_t
name_line_above(const struct reader *reader, size_t at)
{
	struct fence fence;

	for (size_t i = at; i > reader->floor && at - i < LOOK_BACK; i--) {
		struct line line = reader->lines.at[i - 1];

		if (!line_is_blank(line) && !fence_parse(line, &fence) && !opens_with_tag(line))
			return i - 1;
	}
	return NOWHERE;
}

const char *
name_above(struct reader *reader, size_t at)
{
	struct fence fence;
	bool inside = reader->fence.marks;

	for (size_t i = at; i > reader->floor && at - i < LOOK_BACK; i--) {
		struct line line = reader->lines.at[i - 1];
		bool is_fence = fence_parse(line, &fence);
		const char *name = is_fence ? name_in_fence(reader->draft, &fence)
		                            : name_expected(reader->draft, line);

		inside &= !is_fence;
		if (name || (!is_fence && !inside && !line_is_blank(line) && !opens_with_tag(line)))
			return name;
	}
	return NULL;
}

const char *
name_next_mention(struct draft *draft, struct line *sentence)
{
	while (sentence->len && sentence->len < 1000) {
		const char *space = memchr(sentence->text, ' ', sentence->len);
		struct line word = { sentence->text,
			space ? (size_t)(space - sentence->text) : sentence->len };

		*sentence = line_from(*sentence, word.len + 1);
		line_skip(&word, "(");
		while (word.len && strchr(".,;:)", word.text[word.len - 1]))
			word.len--;

		const char *name = name_alone(draft, word);

		if (name)
			return name;
	}
	return NULL;
}

static const char *
only_mention(struct draft *draft, struct line sentence)
{
	const char *name = name_next_mention(draft, &sentence);

	return name && !name_next_mention(draft, &sentence) ? name : NULL;
}

const char *
name_to_fill(struct reader *reader, size_t at)
{
	struct line line = line_trim(reader_line(reader, name_line_above(reader, at)));
	struct line bare = without_markup(line);

	if (is_one_word(bare) && !line_ends(line, ":") && !line_ends(line, "."))
		return keep_unescaped(reader->draft, bare);
	return only_mention(reader->draft, line);
}

const char *
name_to_create(struct reader *reader, size_t at)
{
	struct line sentence = reader_line(reader, name_line_above(reader, at));

	if (!line_has_word(sentence, "create creating") && !line_has(sentence, "ew file"))
		return NULL;
	return only_mention(reader->draft, sentence);
}
