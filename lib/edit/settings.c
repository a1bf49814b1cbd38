/* Some files hold tests or test settings among other things.  Only that part must stay. */
#include <string.h>

#include "edit/draft.h"
#include "edit/path.h"

#define CHANGE_LIMIT 50 /* With more changes than this, all of them are undone together. */

/* Appends the line without its white space and quotes, in which a key may be spelled many ways. */
static void
add_squeezed(struct buf *out, struct line line)
{
	for (size_t i = 0; i < line.len; i++)
		if (!strchr(" \t\r\n\"'", line.text[i]))
			buf_add(out, line.text + i, 1);
}

/* This serves TOML and INI.  A dotted key or an inline table can set what a section does. */
static void
sections(struct lines lines, struct buf *out)
{
	static const char tests[] =
	    "tool.pytest* tool:pytest* pytest.* tool.tox* tox:* testenv* tool.coverage* coverage:* "
	    "nosetests* *pytest11* tool=*pytest* .tool=*pytest* .tool.pytest* test.* target.*runner=* "
	    "lib.test=* lib.doctest=* lib.harness=* package.autotests=*";
	BUF_AUTO struct buf section = { 0 };

	for (size_t i = 0; i < lines.count; i++) {
		BUF_AUTO struct buf line = { 0 };

		add_squeezed(&line, lines.at[i]);
		if (!line.len || *line.data == '#' || *line.data == ';')
			continue;
		if (*line.data == '[' && !strchr(line.data, ',') && strchr(line.data, ']')) {
			const char *name = line.data + strspn(line.data, "[");

			buf_release(&section);
			buf_add(&section, name,
			    strnlen(name, 200) < strcspn(name, "]") ? 200 : strcspn(name, "]"));
			buf_resize(&line, 0);
		}

		AUTO_FREE char *key = xformat("%s.%s", buf_string(&section), line.data);

		if (path_fits(key, tests))
			buf_format(out, "%s\n", key);
	}
}

static void
package_keys(struct lines lines, struct buf *out)
{
	BUF_AUTO struct buf text = { 0 };
	JSON_AUTO jv package = jv_null();

	for (size_t i = 0; i < lines.count; i++)
		buf_add(&text, lines.at[i].text, lines.at[i].len);
	if (json_parse(buf_string(&text), text.len, &package, NULL) < 0)
		return;
	JSON_EACH_KEY (each, package)
		if (path_fits(each.key, "jest mocha ava vitest tap nyc c8 jasmine")) {
			buf_add_string(out, each.key);
			json_dump_line(out, each.value);
		}
	JSON_EACH_KEY (each, json_key(package, "scripts"))
		if (path_fits(each.key, "test test[:_-]* pretest* posttest* check")) {
			buf_add_string(out, each.key);
			json_dump_line(out, each.value);
		}
}

static void
make_rules(struct lines lines, struct buf *out)
{
	bool inside = false;

	for (size_t i = 0; i < lines.count; i++) {
		struct line line = lines.at[i];
		const char *colon = memchr(line.text, ':', line.len);

		if (line_starts(line, "#") || line_is(line_trim(line), "\n"))
			continue;
		if (line_starts(line, "\t")) {
			if (inside)
				add_squeezed(out, line);
			continue;
		}
		inside = colon && colon[1] != '=' &&
		    line_is_among(
		        line_trim(line_of(line.text, colon - line.text)), "test tests check");
		if (inside || line_starts(line, ".IGNORE"))
			buf_add_string(out, "rule\n");
	}
}

/* By convention, the module of tests ends at a brace in the first column. */
static void
rust_tests(struct lines lines, struct buf *out)
{
	bool inside = false;

	for (size_t i = 0; i < lines.count; i++) {
		inside |=
		    line_starts(lines.at[i], "#[cfg(test)]") || line_starts(lines.at[i], "#[test]");
		if (inside)
			add_squeezed(out, lines.at[i]);
		inside &= !line_starts(lines.at[i], "}") &&
		    !(!line_indent(lines.at[i]) && line_has(lines.at[i], ";"));
	}
}

static void
go_test_main(struct lines lines, struct buf *out)
{
	for (size_t i = 0; i < lines.count; i++)
		if (line_starts(lines.at[i], "func TestMain("))
			add_squeezed(out, lines.at[i]);
}

static const struct holder {
	const char *names;
	void (*extract)(struct lines, struct buf *out);
	bool may_be_added;   /* A file that had no such part may gain one. */
	const char *program; /* If set, the part counts only when the check runs this. */
} holders[] = {
	{ "pyproject.toml setup.cfg Cargo.toml", sections },
	{ "package.json", package_keys },
	{ "Makefile", make_rules, true, "make" },
	{ "GNUmakefile makefile", make_rules, false, "make" },
	{ "*.rs", rust_tests, true },
	{ "*_test.go", go_test_main },
};

static const struct holder *
holder_of(const struct edit_rules *rules, const char *path)
{
	const char *check = rules->check ? rules->check : "";

	for (const struct holder *holder = holders; holder < holders + COUNT(holders); holder++)
		if (path_fits(path_base(path), holder->names) &&
		    (!holder->program ||
		        line_has_word(line_of(check, strlen(check)), holder->program)))
			return holder;
	return NULL;
}

static bool
has_part(const struct holder *holder, struct lines lines, const struct buf *wanted)
{
	BUF_AUTO struct buf part = { 0 };

	holder->extract(lines, &part);
	return strcmp(buf_string(&part), buf_string(wanted)) == 0;
}

static bool
holds_part(const struct holder *holder, jv entry)
{
	BUF_AUTO struct buf bytes = { 0 }, none = { 0 };
	LINES_AUTO struct lines lines = { 0 };

	entry_bytes(entry, &bytes);
	lines_split_raw(&lines, buf_string(&bytes), bytes.len);
	return !has_part(holder, lines, &none);
}

/* Makes each change in turn, and keeps it if the part is still as it was. */
static void
keep_harmless(const struct holder *holder, struct lines old, struct lines new,
    const struct buf *part, struct buf *out)
{
	AUTO_FREE size_t *kept = lines_diff(old, new);
	LINES_AUTO struct lines result = { 0 };
	struct change change = { 0 };
	size_t count = 0;

	lines_replace(&result, 0, 0, old);
	while (lines_next_change(old, new, kept, &change))
		count++;
	for (change = (struct change){ 0 };
	     count <= CHANGE_LIMIT && lines_next_change(old, new, kept, &change);) {
		struct lines lost = lines_view(old, change.old_from, change.old_to);
		struct lines gained = lines_view(new, change.new_from, change.new_to);
		size_t at = result.count - (old.count - change.old_from);

		lines_replace(&result, at, lost.count, gained);
		if (!has_part(holder, result, part))
			lines_replace(&result, at, gained.count, lost);
	}
	for (size_t i = 0; i < result.count; i++)
		buf_add(out, result.at[i].text, result.at[i].len);
}

void
protect_settings(const struct edit_rules *rules, struct file *file)
{
	BUF_AUTO struct buf before = { 0 }, after = { 0 }, part = { 0 }, result = { 0 };
	LINES_AUTO struct lines old = { 0 }, new = { 0 };
	const struct holder *holder =
	    entry_same(file->before, file->entry) ? NULL : holder_of(rules, file->path);

	if (!holder || (holder->may_be_added && !holds_part(holder, file->original)))
		return;
	entry_bytes(file->before, &before);
	entry_bytes(file->entry, &after);
	lines_split_raw(&old, buf_string(&before), before.len);
	lines_split_raw(&new, buf_string(&after), after.len);
	holder->extract(old, &part);
	if (has_part(holder, new, &part))
		return;
	keep_harmless(holder, old, new, &part, &result);
	file_set_entry(file, jv_copy(file->before));
	if (file_exists(file))
		file_set_bytes(file, &result);
	file->ignored = true;
}
