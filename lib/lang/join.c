/* Joins the "imports" and the "code" of a structured reply. */
#include <string.h>

#include "base/text.h"
#include "lang/imports.h"
#include "lang/source.h"

/* Only this many statements of each side are compared or moved, which keeps the time linear. */
#define COMPARED 100
#define SEPARATORS " \t\r\n,;(){}\1"

struct side {
	struct source source;
	size_t compared;
	jv words[COMPARED];
	int head[COMPARED];
	bool dropped[COMPARED], repeated[COMPARED];
};

/*
 * Returns the set of a statement's words.  The first word is marked, so that "import a" is not a
 * subset of "from a import b".  In "const a = require(...)" only the declared names count, since
 * those are what would clash.
 */
static jv
words_of(const struct source *source, const struct statement *statement)
{
	const char *mask = source->mask,
	           *equals = memchr(mask + statement->code, '=', statement->end - statement->code);
	bool declares = equals && statement_is_import(source, statement);
	size_t end = declares ? (size_t)(equals - mask) : statement->end;
	jv words = jv_object();

	if (mask[statement->code] == MASK_COMMENT)
		mask = source->text;
	for (size_t at = statement->code, len; at < end; at += len + !len) {
		for (len = 0; at + len < end && !strchr(SEPARATORS, mask[at + len]);)
			len++;

		bool first = at == statement->code;
		AUTO_FREE char *word = xformat("%s%.*s", first ? "\n" : "",
		    first && declares ? 0 : (int)len, source->text + at);

		for (char *quote = word; (quote = strchr(quote, '\''));)
			*quote = '"';
		if (len)
			json_set(&words, word, jv_true());
	}
	return words;
}

/* Whether whole imports all that part does.  "import a as b" does not provide "a". */
static bool
covers(jv whole, jv part)
{
	if (json_length(part) == 0 ||
	    (json_has(whole, "as") && json_length(whole) != json_length(part)))
		return false;
	JSON_EACH_KEY (word, part)
		if (!json_has(json_key(whole, word.key), ""))
			return false;
	return true;
}

static void
side_read(struct side *side, const struct language *language, const char *text)
{
	struct source *source = &side->source;
	bool leading = true;

	*source = source_read(language, text);
	side->compared = source->count < COMPARED ? source->count : COMPARED;
	for (size_t i = 0; i < side->compared; i++) {
		const struct statement *statement = &source->statements[i];

		side->words[i] = words_of(source, statement);
		side->head[i] = leading ? statement_head_rank(source, statement) : -1;
		leading &= side->head[i] >= 0 || statement_is_import(source, statement);
	}
}

static void
side_release(struct side *side)
{
	for (size_t i = 0; i < side->compared; i++)
		json_release(&side->words[i]);
	source_release(&side->source);
}

/* Of two copies of an import, keeps the code's if it can, since its position may matter. */
static void
drop_repeats(struct side *imports, struct side *code)
{
	for (size_t i = 0; i < imports->compared; i++)
		for (size_t k = 0; k < code->compared && !imports->dropped[i]; k++)
			if (code->dropped[k])
				continue;
			else if (covers(code->words[k], imports->words[i]))
				imports->dropped[i] = code->repeated[k] = true;
			else if (!code->repeated[k] &&
			    statement_is_import(&code->source, &code->source.statements[k]) &&
			    covers(imports->words[i], code->words[k]))
				code->dropped[k] = true;
}

static void
write_head(struct side *side, int rank, struct buf *out)
{
	for (size_t i = 0; i < side->compared; i++) {
		struct statement statement = side->source.statements[i];

		if (side->head[i] != rank || side->dropped[i])
			continue;
		/* A shebang works only on the very first line. */
		statement.start += strspn(side->source.text + statement.start, "\r\n");
		statement_write(&side->source, &statement, out);
		side->dropped[i] = true;
	}
}

static void
write_rest(const struct side *side, size_t from, size_t to, struct buf *out)
{
	for (size_t i = from; i < to; i++)
		if (i >= side->compared || !side->dropped[i])
			statement_write(&side->source, &side->source.statements[i], out);
}

/* Places the imports after any of them that the code starts with, which keeps their order. */
static size_t
place_of_imports(const struct side *code)
{
	size_t place = 0;

	for (size_t i = 0; i < code->compared; i++)
		if (code->repeated[i])
			place = i + 1;
		else if (code->head[i] < 0 &&
		    !statement_is_import(&code->source, &code->source.statements[i]))
			break;
	return place;
}

/* Writes Go's "import (...)" as one import a line, so that each can be dropped alone. */
static char *
ungroup(const char *imports)
{
	struct buf out = { 0 };
	bool grouped = false;

	buf_add_string(&out, "");
	for (size_t len; (len = line_length(imports)); imports += len) {
		AUTO_FREE char *line = text_trim(imports, len);

		if (strcmp(line, grouped ? ")" : "import (") == 0)
			grouped = !grouped;
		else if (!grouped)
			buf_add(&out, imports, len);
		else if (*line)
			buf_format(&out, "%s%s\n", *line == '/' ? "" : "import ", line);
	}
	return out.data;
}

void
imports_join(
    const struct language *language, const char *imports, const char *code, struct buf *program)
{
	__attribute__((cleanup(side_release))) struct side ours = { 0 }, theirs = { 0 };
	AUTO_FREE char *single = text_starts(code, "import ") || strstr(code, "\nimport ")
	    ? ungroup(imports)
	    : xformat("%s", imports);

	side_read(&ours, language, single);
	side_read(&theirs, language, code);
	drop_repeats(&ours, &theirs);

	size_t place = place_of_imports(&theirs);

	for (int rank = 0; rank <= LANGUAGE_PATTERNS - LINE_IS_HEAD; rank++) {
		write_head(&ours, rank, program);
		write_head(&theirs, rank, program);
	}
	write_rest(&theirs, 0, place, program);
	write_rest(&ours, 0, ours.source.count, program);
	write_rest(&theirs, place, theirs.source.count, program);
}
