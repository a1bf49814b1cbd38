#include "lang/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct piece
piece_read(const struct language *language, const char *text)
{
	struct piece piece = { xformat("%s", text) };

	piece.source = source_read(language, piece.text);
	piece.names = names_read(&piece.source);
	return piece;
}

void
piece_release(struct piece *piece)
{
	names_release(&piece->names);
	source_release(&piece->source);
	free(piece->text);
}

bool
piece_needs(const struct piece *piece, const struct piece *other)
{
	const struct names *given = &other->names;
	jv needs = piece->names.needs;

	/* Without a "defines" pattern, a function's local variables would look like globals. */
	if (!json_has(piece->source.language->entry, "defines"))
		return false;
	/*
	 * A lone "a = a + 1" needs an earlier "a".  A longer piece that assigns to a name has most
	 * likely defined it too.
	 */
	JSON_EACH_KEY (each, given->variables)
		if (set_has(needs, each.key) &&
		    (piece->source.count == 1 || !set_has(piece->names.assigns, each.key)))
			return true;
	return sets_meet(needs, given->defines) || sets_meet(needs, given->imported);
}

bool
piece_runs(const struct piece *piece)
{
	return sets_meet(piece->names.runs, piece->names.defines);
}

bool
piece_only_imports(const struct piece *piece)
{
	return !piece->names.acts && !json_length(piece->names.defines);
}

bool
piece_is_outline(const struct piece *piece)
{
	const char *mask = piece->source.mask;
	size_t len = strlen(mask);

	while (len > 0 && strchr(MASK_BLANKS "\"", mask[len - 1]))
		len--;

	const char *tail = mask + (len < 4 ? 0 : len - 4);

	return piece->source.count == 1 && len >= 4 &&
	    (text_starts(tail, "pass") || text_starts(tail + 1, "...") || tail[3] == ':' ||
	        (tail[3] == ';' && !strpbrk(mask, "{=")));
}

/* Returns a definition's name after a newline, or any other statement's text. */
static char *
key_of(const struct source *source, const struct statement *statement)
{
	JSON_AUTO jv name = statement_name(source, statement);

	return json_has(name, "")
	    ? xformat("\n%s", json_string(name, ""))
	    : text_trim(source->text + statement->code, statement->end - statement->code);
}

/* Returns an object that maps each statement's key to its index. */
static jv
index_of(const struct source *source)
{
	jv index = jv_object();

	EACH_STATEMENT (each, source) {
		AUTO_FREE char *key = key_of(source, each);

		json_set(&index, key, json_count(each - source->statements));
	}
	return index;
}

/*
 * Writes the statements, but not the imports and definitions that the other piece has too.  With
 * revisions set, such definitions are written as well.
 */
static void
write_new(const struct source *source, jv other, bool revisions, struct buf *out)
{
	EACH_STATEMENT (each, source) {
		AUTO_FREE char *key = key_of(source, each);

		if (!set_has(other, key) ||
		    (*key == '\n' ? revisions : !statement_is_import(source, each)))
			statement_write(source, each, out);
	}
}

static void
end_paragraph(struct buf *out)
{
	if (out->len > 1 && !text_starts(out->data + out->len - 2, "\n\n"))
		buf_add_string(out, "\n");
}

struct piece
piece_without(const struct piece *piece, const struct piece *other)
{
	JSON_AUTO jv theirs = index_of(&other->source);
	BUF_AUTO struct buf text = { 0 };

	write_new(&piece->source, theirs, false, &text);
	return piece_read(piece->source.language, buf_string(&text));
}

struct piece
piece_append(const struct piece *piece, const struct piece *other)
{
	JSON_AUTO jv ours = index_of(&piece->source), theirs = index_of(&other->source);
	BUF_AUTO struct buf text = { 0 };

	EACH_STATEMENT (each, &piece->source) {
		AUTO_FREE char *key = key_of(&piece->source, each);

		/* Drop what a revision repeats, since it has its own definitions and calls. */
		if (!set_has(theirs, key) || statement_is_import(&piece->source, each) ||
		    !sets_meet(piece->names.defines, other->names.defines))
			statement_write(&piece->source, each, &text);
	}
	end_paragraph(&text);
	write_new(&other->source, ours, true, &text);
	return piece_read(piece->source.language, buf_string(&text));
}

struct piece
piece_insert(const struct piece *piece, const struct piece *other)
{
	const struct source *source = &piece->source;
	JSON_AUTO jv ours = index_of(source), theirs = index_of(&other->source);
	BUF_AUTO struct buf text = { 0 };
	bool inserted = false;

	EACH_STATEMENT (each, source) {
		AUTO_FREE char *key = key_of(source, each);

		if (!inserted && !statement_is_import(source, each) &&
		    statement_head_rank(source, each) < 0) {
			write_new(&other->source, ours, false, &text);
			end_paragraph(&text);
			inserted = true;
		}
		if (*key == '\n' && set_has(theirs, key)) {
			size_t index = (size_t)json_number(json_key(theirs, key), "");

			statement_write(&other->source, &other->source.statements[index], &text);
			json_delete(&theirs, key);
			if (each + 1 < source->statements + source->count)
				end_paragraph(&text);
		} else if (*key != '\n' || !set_has(other->names.defines, key + 1)) {
			statement_write(source, each, &text);
		}
	}
	return piece_read(source->language, buf_string(&text));
}
