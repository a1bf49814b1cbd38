/* Finds the symbols of the best files with ctags, and cuts each file into pieces at them. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pick/picking.h"
#include "repo/program.h"

#define CTAGS_TIMEOUT_MS 5000
#define CTAGS_OUTPUT_LIMIT (32 << 20)
#define PIECE_LINES 40

static int
by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->first != b->first ? a->first - b->first : b->last - a->last;
}

static void
add_symbol(struct candidate *file, const char *name, size_t len, double first, double last)
{
	int lines = source_line_count(file);

	if (first >= 1 && first <= lines)
		buf_add(&file->symbols,
		    &(struct symbol){ xformat("%.*s", (int)(len < 100 ? len : 100), name),
		        (int)first, last >= first && last <= lines ? (int)last : 0, .parent = -1 },
		    sizeof(struct symbol));
}

static void
add_tag(struct candidate *file, jv tag)
{
	const char *kind = json_string(tag, "kind"), *name = json_string(tag, "name");
	double first = json_number(tag, "line"), last = json_number(tag, "end");

	/* Imports, variables and fields are not worth a piece of their own. */
	if (last > first ||
	    MENTIONS(kind, "func", "method", "class", "struct", "subroutine", "interface"))
		add_symbol(file, name, strlen(name), first, last);
}

static bool
is_for_ctags(const struct candidate *file)
{
	return file->kind >= FILE_CODE && file->text.len;
}

/* ctags gets the texts on stdin, and in this mode it shuts itself in a seccomp filter. */
static int
run_ctags(const struct picking *picking, struct buf *output, struct error *err)
{
	static const char *const argv[] = { "ctags", "--quiet", "--options=NONE",
		"--_interactive=sandbox", "--fields=NneK", NULL };
	BUF_AUTO struct buf input = { 0 };

	EACH (struct candidate *, file, picking->best) {
		JSON_AUTO jv request = json_object("command", json_text("generate-tags"),
		    "filename", json_text(strrchr((*file)->path, '.')), "size",
		    json_count((long long)(*file)->text.len));

		if (is_for_ctags(*file)) {
			json_dump_line(&input, request);
			buf_add(&input, (*file)->text.data, (*file)->text.len);
		}
	}
	if (!input.len)
		return 0;
	return program_run(&(struct program){ argv, "universal-ctags", NULL, "/",
	                       picking->repo->top, CTAGS_TIMEOUT_MS, CTAGS_OUTPUT_LIMIT, &input },
	    output, err);
}

/* Each file's tags end in a line whose type is "completed". */
static void
read_tags(struct candidate *file, char **rest)
{
	for (char *line; (line = strsep(rest, "\n"));) {
		JSON_AUTO jv tag = jv_null();

		json_parse(line, strlen(line), &tag, NULL);
		if (strcmp(json_string(tag, "_type"), "completed") == 0)
			return;
		add_tag(file, tag);
	}
}

static void
guess_symbols(struct candidate *file)
{
	const char *name;

	for (int line = 1; line <= source_line_count(file); line++) {
		size_t len = source_defined_name(
		    source_line(file, line), source_line(file, line + 1), &name);

		if (len)
			add_symbol(file, name, len, line, 0);
	}
}

/* Where ctags gives no end, a symbol lasts until the next one. */
static void
nest_symbols(struct candidate *file)
{
	struct symbol *symbols = ITEMS(struct symbol, file->symbols);
	int count = (int)ITEM_COUNT(struct symbol, file->symbols);

	if (count)
		qsort(symbols, count, sizeof *symbols, by_start);
	for (int i = 0; i < count; i++) {
		int above = i - 1;

		if (!symbols[i].last)
			symbols[i].last = i + 1 == count              ? source_line_count(file)
			    : symbols[i + 1].first > symbols[i].first ? symbols[i + 1].first - 1
			                                              : symbols[i].first;
		while (above >= 0 && symbols[above].last < symbols[i].first)
			above = symbols[above].parent;
		symbols[i].parent = above;
		if (above >= 0)
			symbols[above].is_container = true;
	}
}

static void
add_pieces(struct candidate *file, int first, int last, int symbol)
{
	for (int parts = (last - first + PIECE_LINES) / PIECE_LINES; parts > 0; parts--) {
		int lines = (last - first + 1) / parts;

		buf_add(&file->pieces, &(struct piece){ first, first + lines - 1, symbol },
		    sizeof(struct piece));
		first += lines;
	}
}

static bool
is_blank_line(const struct candidate *file, int line)
{
	const char *start = source_line(file, line);

	return strchr("\n", start[strspn(start, " \t\r")]) != NULL;
}

/* A line belongs to the innermost symbol around it, and a blank one to the piece before it. */
static void
cut_pieces(struct candidate *file)
{
	const struct symbol *symbols = ITEMS(struct symbol, file->symbols);
	int count = (int)ITEM_COUNT(struct symbol, file->symbols);
	int start = 1, owner = -1, inner = -1, next = 0;

	for (int line = 1; line <= source_line_count(file); line++) {
		for (; next < count && symbols[next].first <= line; next++)
			inner = next;
		while (inner >= 0 && symbols[inner].last < line)
			inner = symbols[inner].parent;
		if (inner != owner && !is_blank_line(file, line)) {
			add_pieces(file, start, line - 1, owner);
			start = line;
			owner = inner;
		}
	}
	add_pieces(file, start, source_line_count(file), owner);
}

void
outline_files(struct picking *picking)
{
	static bool has_warned;
	BUF_AUTO struct buf output = { 0 };
	struct error err;

	if (run_ctags(picking, &output, &err) != 0 && !has_warned) {
		say("warning: symbols are only guessed: %s%s", err.message,
		    error_is(&err, "unsupported") ? "" : "; it should be universal-ctags");
		has_warned = true;
	}

	char *rest = output.data;

	EACH (struct candidate *, file, picking->best) {
		if (is_for_ctags(*file))
			read_tags(*file, &rest);
		if (is_for_ctags(*file) && !(*file)->symbols.len)
			guess_symbols(*file);
		nest_symbols(*file);
		cut_pieces(*file);
	}
}
