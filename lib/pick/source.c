/* A file's text and lines. */
#include <string.h>

#include "pick/picking.h"

bool
source_load(const struct picking *picking, struct candidate *file)
{
	struct error ignored;

	if (file->lines.len)
		return true;
	file->mode = repo_read(picking->repo, file->path, &file->text, &ignored);
	if (file->mode < 0 || strlen(buf_string(&file->text)) < file->text.len)
		return false;
	for (size_t at = 0; at < file->text.len; at += strcspn(file->text.data + at, "\n") + 1)
		buf_add(&file->lines, &at, sizeof at);
	buf_add(&file->lines, &file->text.len, sizeof(size_t));
	return true;
}

int
source_line_count(const struct candidate *file)
{
	return (int)ITEM_COUNT(size_t, file->lines) - 1;
}

const char *
source_line(const struct candidate *file, int line)
{
	return buf_string(&file->text) + ITEMS(size_t, file->lines)[line - 1];
}

enum role { ORDINARY, INTRODUCES, MODIFIES };

static enum role
role_of(const char *word, size_t len)
{
#define KEYWORD(text, role)                                                                        \
	{                                                                                          \
		text, sizeof(text) - 1, role                                                       \
	}
	static const struct {
		const char *text;
		size_t len;
		enum role role;
	} keywords[] = { KEYWORD("def", INTRODUCES), KEYWORD("class", INTRODUCES),
		KEYWORD("fn", INTRODUCES), KEYWORD("func", INTRODUCES), KEYWORD("fun", INTRODUCES),
		KEYWORD("function", INTRODUCES), KEYWORD("sub", INTRODUCES),
		KEYWORD("interface", INTRODUCES), KEYWORD("trait", INTRODUCES),
		KEYWORD("module", INTRODUCES), KEYWORD("type", INTRODUCES),
		KEYWORD("async", MODIFIES), KEYWORD("export", MODIFIES), KEYWORD("pub", MODIFIES),
		KEYWORD("public", MODIFIES), KEYWORD("private", MODIFIES),
		KEYWORD("protected", MODIFIES), KEYWORD("static", MODIFIES) };

	for (size_t i = 0; i < COUNT(keywords); i++)
		if (keywords[i].len == len && *keywords[i].text == *word &&
		    memcmp(keywords[i].text, word, len) == 0)
			return keywords[i].role;
	return ORDINARY;
}

/* Go has the receiver in parentheses before a method's name. */
static size_t
name_after_keyword(const char *at, const char *end, const char **name)
{
	const char *close = end - at > 1 && at[1] == '(' ? memchr(at, ')', end - at) : NULL;

	*name = close ? close + 1 : at;
	if (end - *name < 2 || **name != ' ' || !is_name_byte((*name)[1]))
		return 0;
	return next_name(name, end);
}

/*
 * A definition has a keyword such as "def".  Or it starts in the first column or with a word such
 * as "public", and its name stands before "(", "=" or "{".
 */
size_t
source_defined_name(const char *line, const char *end, const char **name)
{
	const char *at = line;

	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	if (at == end || !is_name_byte(*at))
		return 0;

	bool declares = at == line;

	for (size_t len; (len = next_name(&at, end));) {
		enum role role = role_of(at, len);

		*name = at;
		at += len;
		if (role == INTRODUCES)
			return name_after_keyword(at, end, name);
		if (!(declares |= role == MODIFIES))
			return 0;
		while (at < end && (*at == ' ' || *at == '*'))
			at++;
		if (at < end && *at == '(' && role == ORDINARY)
			return memchr(at, ';', end - at) && !memchr(at, '{', end - at) ? 0 : len;
		if (at < end && (*at == '=' || *at == '{'))
			return len;
		if (at < end && (*at == '.' || *at == ','))
			return 0;
	}
	return 0;
}
