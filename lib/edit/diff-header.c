#include "edit/diff-header.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "edit/path.h"

bool
diff_labels_at(const struct reader *reader, size_t at)
{
	return line_starts(reader_line(reader, at), "--- ") &&
	    line_starts(reader_line(reader, at + 1), "+++ ");
}

/* Moves a name in C's quotes, as git writes an odd one, out of the line. */
static const char *
take_quoted(struct draft *draft, struct line *line)
{
	static const char letters[] = "abtnvfr";
	BUF_AUTO struct buf name = { 0 };
	const char *text = line->text;
	size_t at = 1;

	while (at < line->len && text[at] != '"') {
		char c = text[at++];

		if (c == '\\' && at + 2 < line->len && isdigit((unsigned char)text[at])) {
			c = (char)((text[at] & 7) << 6 | (text[at + 1] & 7) << 3 |
			    (text[at + 2] & 7));
			at += 3;
		} else if (c == '\\' && at < line->len) {
			const char *letter = strchr(letters, c = text[at++]);

			if (letter)
				c = (char)('\a' + (letter - letters));
		}
		/* A NUL would hide the rest of the name, so it becomes a byte that is refused. */
		buf_add(&name, c ? &c : "\xff", 1);
	}
	*line = line_from(*line, at + 1);
	return draft_keep(draft, buf_string(&name), name.len);
}

/* A date may follow the name, after a tab or after spaces. */
static const char *
label_name(struct draft *draft, struct line line)
{
	line = line_trim(line);
	if (line_starts(line, "\""))
		return take_quoted(draft, &line);
	for (size_t i = 0; i < line.len; i++) {
		const char *rest = line.text + i + 1;

		if (line.text[i] == '\t' ||
		    (line.text[i] == ' ' && line.len - i > 16 &&
		        strspn(rest, "0123456789-") == 10 && rest[4] == '-' && rest[13] == ':'))
			line.len = i;
	}
	return name_unquoted(draft, line);
}

static void
read_git_names(struct draft *draft, struct line line, struct diff_header *header)
{
	if (line_starts(line, "\"")) {
		header->old = take_quoted(draft, &line);
		header->new = label_name(draft, line);
		return;
	}

	/* Unless the file is renamed, the two names are equally long. */
	size_t middle = line.len / 2;

	if (middle && line.text[middle] != ' ') {
		const char *prefix = memmem(line.text, line.len, " b/", 3);

		middle = prefix ? (size_t)(prefix - line.text) : strcspn(line.text, " \n");
	}
	if (!middle || middle >= line.len)
		return;
	header->old = label_name(draft, line_of(line.text, middle));
	header->new = label_name(draft, line_from(line, middle));
}

/* Reads the lines between "diff --git" and the labels. */
static int
read_extended(struct reader *reader, struct diff_header *header, const char **from, const char **to)
{
	for (;; reader->at++) {
		struct line line = line_trim(reader_line(reader, reader->at));
		bool creates = line_skip(&line, "new file mode ");

		header->creates |= creates;
		if (creates || line_skip(&line, "new mode "))
			header->mode = line;
		else if (line_skip(&line, "deleted file mode "))
			header->deletes = true;
		else if (line_skip(&line, "rename from "))
			*from = label_name(reader->draft, line);
		else if (line_skip(&line, "rename to "))
			*to = label_name(reader->draft, line);
		else if (line_starts(line, "copy from ") || line_starts(line, "Binary files ") ||
		    line_is(line, "GIT binary patch"))
			return header->deletes
			    ? 0
			    : refuse(reader->draft,
			          "a diff can neither copy a file nor change a binary one");
		else if (line_starts(line, "index ") &&
		    (line_ends(line, " 120000") || line_ends(line, " 160000")))
			header->mode = line_from(line, line.len - 6);
		else if (!line_starts(line, "index ") && !line_starts(line, "old mode ") &&
		    !line_has(line, "imilarity index "))
			return 0;
	}
}

static void
drop_prefixes(struct diff_header *header)
{
	bool old = header->old && text_starts(header->old, "a/");
	bool new = header->new &&text_starts(header->new, "b/");

	if ((old || header->creates) && (new || header->deletes)) {
		header->old += old ? 2 : 0;
		header->new += new ? 2 : 0;
		header->git = true;
	}
}

int
diff_read_header(struct reader *reader, struct diff_header *header)
{
	struct draft *draft = reader->draft;
	struct line line = reader_line(reader, reader->at);
	const char *from = NULL, *to = NULL;

	if (line_skip(&line, "diff --git ")) {
		read_git_names(draft, line_trim(line), header);
		reader->at++;
		if (read_extended(reader, header, &from, &to) < 0)
			return -1;
		if (!header->old && !diff_labels_at(reader, reader->at))
			return refuse(
			    draft, "the diff at line %zu of the reply names no file", reader->at);
	}
	if (diff_labels_at(reader, reader->at)) {
		header->old = label_name(draft, line_from(reader->lines.at[reader->at++], 4));
		header->new = label_name(draft, line_from(reader->lines.at[reader->at++], 4));
		header->creates |= path_fits(header->old, "/dev/null a/dev/null dev/null");
		header->deletes |= path_fits(header->new, "/dev/null b/dev/null dev/null");
	}
	if (header->old)
		drop_prefixes(header);
	if (from && to) {
		header->old = from;
		header->new = to;
		header->renames = true;
	}
	if (header->mode.len && !line_starts(header->mode, "100"))
		return refuse(draft,
		    "the diff of '%.300s' is for a symbolic link or a submodule; an edit can only "
		    "make plain files",
		    header->new);
	return 0;
}
