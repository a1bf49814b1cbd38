#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "edit/lines.h"

static bool
is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\f';
}

size_t
line_indent(struct line line)
{
	size_t indent = 0;

	while (indent < line.len && is_space(line.text[indent]))
		indent++;
	return indent;
}

struct line
line_trim(struct line line)
{
	size_t indent = line_indent(line);

	line.text += indent;
	line.len -= indent;
	while (line.len && is_space(line.text[line.len - 1]))
		line.len--;
	return line;
}

/* The hash is FNV-1a. */
struct line
line_of(const char *text, size_t len)
{
	struct line line = { text, len, 0xcbf29ce484222325 }, core = line_trim(line);

	for (size_t i = 0; i < core.len; i++)
		line.hash = (line.hash ^ (unsigned char)core.text[i]) * 0x100000001b3;
	return line;
}

struct line
line_from(struct line line, size_t offset)
{
	if (offset > line.len)
		offset = line.len;
	return line_of(line.text + offset, line.len - offset);
}

bool
line_is_blank(struct line line)
{
	return line_indent(line) == line.len;
}

bool
line_equal(struct line a, struct line b)
{
	return a.len == b.len && memcmp(a.text, b.text, a.len) == 0;
}

bool
line_is(struct line line, const char *string)
{
	return line_equal(line, (struct line){ string, strlen(string) });
}

bool
line_starts(struct line line, const char *prefix)
{
	size_t len = strlen(prefix);

	return line.len >= len && memcmp(line.text, prefix, len) == 0;
}

bool
line_ends(struct line line, const char *suffix)
{
	size_t len = strlen(suffix);

	return line.len >= len && memcmp(line.text + line.len - len, suffix, len) == 0;
}

bool
line_has(struct line line, const char *string)
{
	return memmem(line.text, line.len, string, strlen(string));
}

bool
line_skip(struct line *line, const char *prefix)
{
	size_t len = strlen(prefix);

	if (line->len < len || strncasecmp(line->text, prefix, len) != 0)
		return false;
	*line = line_from(*line, len);
	return true;
}

static bool
is_of_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

bool
line_next_word(struct line *line, struct line *word)
{
	size_t start = 0, end;

	while (start < line->len && !is_of_word(line->text[start]))
		start++;
	for (end = start; end < line->len && is_of_word(line->text[end]);)
		end++;
	*word = line_of(line->text + start, end - start);
	line->text += end;
	line->len -= end;
	return end > start;
}

bool
line_is_among(struct line word, const char *list)
{
	while (*list) {
		size_t len = strcspn(list, " ");

		if (len == word.len && strncasecmp(list, word.text, len) == 0)
			return true;
		list += len + (list[len] == ' ');
	}
	return false;
}

bool
line_has_word(struct line line, const char *list)
{
	for (struct line word; line_next_word(&line, &word);)
		if (line_is_among(word, list))
			return true;
	return false;
}

static void
reserve(struct lines *lines, size_t count)
{
	if (count <= lines->room)
		return;
	lines->room = count + count / 2 + 8;
	lines->at = xrealloc(lines->at, lines->room * sizeof *lines->at);
}

void
lines_add(struct lines *lines, struct line line)
{
	reserve(lines, lines->count + 1);
	lines->at[lines->count++] = line;
}

void
lines_split(struct lines *lines, const char *bytes, size_t len)
{
	char last = memchr(bytes, '\n', len) ? '\n' : '\r';

	for (const char *at = bytes, *end = bytes + len; at < end;) {
		const char *found = memchr(at, last, end - at), *next = found ? found + 1 : end;
		size_t ending = !found ? 0 : 1 + (found > at && found[-1] == '\r');
		struct line line = line_of(at, next - at - ending);

		memcpy(line.ending, next - ending, ending);
		line.number = lines->count + 1;
		lines_add(lines, line);
		at = next;
	}
}

void
lines_split_raw(struct lines *lines, const char *bytes, size_t len)
{
	for (const char *at = bytes, *end = bytes + len; at < end;) {
		const char *found = memchr(at, '\n', end - at), *next = found ? found + 1 : end;

		lines_add(lines, line_of(at, next - at));
		at = next;
	}
}

struct lines
lines_view(struct lines lines, size_t from, size_t to)
{
	return (struct lines){ lines.at ? lines.at + from : NULL, to - from };
}

struct lines
lines_trim(struct lines lines)
{
	size_t from = 0, to = lines.count;

	while (from < to && line_is_blank(lines.at[from]))
		from++;
	while (from < to && line_is_blank(lines.at[to - 1]))
		to--;
	return lines_view(lines, from, to);
}

bool
lines_equal(struct lines a, struct lines b)
{
	if (a.count != b.count)
		return false;
	for (size_t i = 0; i < a.count; i++)
		if (!line_equal(a.at[i], b.at[i]))
			return false;
	return true;
}

void
lines_replace(struct lines *lines, size_t from, size_t count, struct lines with)
{
	size_t after = lines->count - from - count;

	lines->count = from + with.count + after;
	reserve(lines, lines->count);
	if (after && with.count != count)
		memmove(lines->at + from + with.count, lines->at + from + count,
		    after * sizeof *lines->at);
	if (with.count)
		memcpy(lines->at + from, with.at, with.count * sizeof *lines->at);
}

void
lines_release(struct lines *lines)
{
	if (lines->room)
		free(lines->at);
	*lines = (struct lines){ 0 };
}

size_t
lines_not_blank(struct lines lines)
{
	size_t count = 0;

	for (size_t i = 0; i < lines.count; i++)
		count += !line_is_blank(lines.at[i]);
	return count;
}

size_t
lines_shared(struct lines lines, struct lines other)
{
	HASHES_AUTO struct hashes present = { 0 };
	size_t count = 0;

	hashes_add_lines(&present, other);
	for (size_t i = 0; i < lines.count; i++)
		count += !line_is_blank(lines.at[i]) &&
		    hashes_find(&present, lines.at[i].hash) != NOWHERE;
	return count;
}

static struct hash_slot *
slot_for(const struct hashes *map, uint64_t hash)
{
	size_t at = (hash ^ hash >> 32) & (map->room - 1);

	while (map->slots[at].value != NOWHERE && map->slots[at].hash != hash)
		at = (at + 1) & (map->room - 1);
	return &map->slots[at];
}

static void
grow(struct hashes *map)
{
	HASHES_AUTO struct hashes old = *map;

	map->room = old.room ? 2 * old.room : 16;
	map->slots = xrealloc(NULL, map->room * sizeof *map->slots);
	for (size_t i = 0; i < map->room; i++)
		map->slots[i] = (struct hash_slot){ 0, NOWHERE };
	for (size_t i = 0; i < old.room; i++)
		if (old.slots[i].value != NOWHERE)
			*slot_for(map, old.slots[i].hash) = old.slots[i];
}

void
hashes_add(struct hashes *map, uint64_t hash, size_t value)
{
	if (hashes_find(map, hash) != NOWHERE)
		return;
	if (2 * ++map->count > map->room)
		grow(map);
	*slot_for(map, hash) = (struct hash_slot){ hash, value };
}

void
hashes_add_lines(struct hashes *map, struct lines lines)
{
	for (size_t i = 0; i < lines.count; i++)
		hashes_add(map, lines.at[i].hash, i);
}

size_t
hashes_find(const struct hashes *map, uint64_t hash)
{
	return map->room ? slot_for(map, hash)->value : NOWHERE;
}

void
hashes_release(struct hashes *map)
{
	free(map->slots);
	*map = (struct hashes){ 0 };
}
