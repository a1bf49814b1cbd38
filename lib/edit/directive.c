/* The lines "*** Delete File: PATH" and "*** Rename File: OLD -> NEW", which go with any format. */
#include <string.h>

#include "edit/reader.h"

#define DELETE "*** Delete File:"
#define RENAME "*** Rename File:"

static struct line
without_backticks(struct line line)
{
	line = line_trim(line);
	if (line_starts(line, "`***") && line_ends(line, "`"))
		return line_of(line.text + 1, line.len - 2);
	return line;
}

/* An indented line may be the context of a diff. */
static bool
starts(const struct reader *reader, size_t at)
{
	struct line line = reader_line(reader, at);

	if (line_indent(line) == 1)
		return false;
	line = without_backticks(line);
	return line_skip(&line, DELETE) || line_skip(&line, RENAME);
}

static int
read_directive(struct reader *reader)
{
	static const char *const arrows[] = { " -> ", " => ", " \xe2\x86\x92 ", "->" };
	struct draft *draft = reader->draft;
	struct line line = without_backticks(reader->lines.at[reader->at++]);

	if (line_skip(&line, DELETE))
		return draft_delete(draft, name_unquoted(draft, line));
	line_skip(&line, RENAME);
	for (size_t i = 0; i < COUNT(arrows); i++) {
		const char *arrow = memmem(line.text, line.len, arrows[i], strlen(arrows[i]));

		if (!arrow)
			continue;

		size_t len = arrow - line.text;

		return draft_rename(draft, name_unquoted(draft, line_of(line.text, len)),
		    name_unquoted(draft, line_from(line, len + strlen(arrows[i]))));
	}
	return refuse(
	    draft, "line %zu of the reply must have the form '" RENAME " OLD -> NEW'", reader->at);
}

const struct format directive_format = { starts, read_directive };
