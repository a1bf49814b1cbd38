#include "lang/language.h"

#include <string.h>

#include "base/text.h"
#include "config/paths.h"
#include "lang/table.h"

/* Patterns see only this much of a line, which bounds their time. */
#define LINE_SEEN 300
#define NO_LINE "a^"

static const struct {
	const char *key, *fallback;
} patterns[LINE_IS_HEAD] = {
	{ "code", "[=(;{]" }, { "defines", NO_LINE }, { "imports", NO_LINE },
	{ "imports_end", NO_LINE }, { "package_import", NO_LINE }, { "unfinished", "[,=+]$" },
	{ "continues", NO_LINE },
	{ "instruction",
	    "^(\\$|>>>) |^[!%]?(sudo )?(pip3?|python3? -m pip|conda|npm|yarn|apt|apt-get|brew|gem|cargo|go) (install|add|get|i) " }
};
static const char usual_head[] = "^(package |<\\?php|declare ?\\(|#!\\[|module .* where)";

static int
check_toolchain(jv part, const char *what, struct error *err)
{
	static const struct json_field fields[] = { { "programs", JSON_ARRAY },
		{ "places", JSON_ARRAY }, { "marker", JSON_NAME }, { "ask", JSON_ARRAY },
		{ "show", JSON_ARRAY }, { "prepare", JSON_NAME }, { "prepared", JSON_NAME },
		{ 0 } };

	if (json_expect(part, JSON_OBJECT, what, err) < 0 ||
	    json_expect_only(part, fields, what, err) < 0)
		return -1;
	JSON_EACH_KEY (each, part)
		if (json_expect_each(each.value, JSON_NAME, what, err) < 0)
			return -1;
	return json_length(json_at(part, "programs"))
	    ? 0
	    : fail(err, "invalid_config", "'%s' needs 'programs'", what);
}

static int
check_fields(const struct language *language, struct error *err)
{
	static const struct json_field fields[] = { { "title", JSON_NAME },
		{ "aliases", JSON_ARRAY }, { "endings", JSON_ARRAY }, { "file", JSON_NAME },
		{ "needs", JSON_OBJECT }, { "command", JSON_ARRAY }, { "check", JSON_ARRAY },
		{ "package_command", JSON_ARRAY }, { "package_import", JSON_NAME },
		{ "syntax", JSON_OBJECT }, { "code", JSON_NAME }, { "defines", JSON_NAME },
		{ "imports", JSON_NAME }, { "imports_end", JSON_NAME },
		{ "import_form", JSON_NAME }, { "head", JSON_ARRAY }, { "unfinished", JSON_NAME },
		{ "instruction", JSON_NAME }, { "suite", JSON_OBJECT }, { "build", JSON_ARRAY },
		{ "run", JSON_ARRAY }, { "shown", JSON_NAME }, { "env", JSON_OBJECT },
		{ "toolchain", JSON_ARRAY }, { "continues", JSON_NAME }, { "opening", JSON_NAME },
		{ "closing", JSON_NAME }, { "imports_first", JSON_BOOL }, { "project", JSON_ARRAY },
		{ "packages", JSON_OBJECT }, { "dependencies", JSON_OBJECT }, { 0 } };
	static const char *const lists[] = { "needs", "head", "env", "build", "run", "project" };
	jv entry = language->entry;

	if (json_expect_only(entry, fields, language->name, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(lists); i++) {
		AUTO_FREE char *what = xformat("%s.%s", language->name, lists[i]);

		if (json_expect_each(json_at(entry, lists[i]), JSON_NAME, what, err) < 0)
			return -1;
	}
	JSON_EACH (each, json_at(entry, "toolchain")) {
		AUTO_FREE char *what = xformat("%s.toolchain[%d]", language->name, each.index);

		if (check_toolchain(each.value, what, err) < 0)
			return -1;
	}
	if (!json_has(entry, "file") || !(json_has(entry, "command") || json_has(entry, "run")))
		return fail(err, "invalid_config", "'%s' needs 'file' and 'command' or 'run'",
		    language->name);
	if (json_has(entry, "build") && !json_has(entry, "run"))
		return fail(
		    err, "invalid_config", "'%s' has 'build', so it needs 'run'", language->name);
	if (json_has(entry, "opening") && json_has(entry, "head") &&
	    !json_length(json_at(entry, "head")))
		return fail(err, "invalid_config", "'%s.opening' needs a pattern in 'head'",
		    language->name);
	if (json_length(json_at(entry, "head")) > LANGUAGE_PATTERNS - LINE_IS_HEAD)
		return fail(err, "invalid_config", "'%s.head' has more than %d patterns",
		    language->name, LANGUAGE_PATTERNS - LINE_IS_HEAD);
	return 0;
}

static int
compile(struct language *language, const char *key, const char *pattern, struct error *err)
{
	if (regcomp(&language->patterns[language->compiled], pattern, REG_EXTENDED) != 0)
		return fail(err, "invalid_config", "'%s.%s' is no extended regular expression",
		    language->name, key);
	language->compiled++;
	return 0;
}

static int
compile_patterns(struct language *language, struct error *err)
{
	jv entry = language->entry;

	for (size_t i = 0; i < COUNT(patterns); i++) {
		const char *key = patterns[i].key;

		if (compile(language, key,
		        json_has(entry, key) ? json_string(entry, key) : patterns[i].fallback,
		        err) < 0)
			return -1;
	}
	JSON_EACH (each, json_at(entry, "head"))
		if (compile(language, "head", json_string(each.value, ""), err) < 0)
			return -1;
	return json_has(entry, "head") ? 0 : compile(language, "head", usual_head, err);
}

static int
load_scripts(struct language *language, const char *key, struct error *err)
{
	JSON_EACH (each, json_at(language->entry, key)) {
		const char *word = json_string(each.value, "");

		if (!text_starts(word, WORD_SCRIPT) && !text_starts(word, WORD_HELPER))
			continue;

		const char *name = strchr(word, ':') + 1;
		AUTO_FREE char *path = xformat("languages/%.*s", (int)strcspn(name, "}"), name);
		BUF_AUTO struct buf text = { 0 };

		if (share_text(path, &text, err) < 0)
			return -1;
		json_set(&language->scripts, word, json_bytes(text.data, text.len));
	}
	return 0;
}

static int
blame_table(struct error *err)
{
	return fail(err, "invalid_config", "languages.json: %s", err->message);
}

int
language_find(const char *name, const char *file, struct language *language, struct error *err)
{
	static const char *const commands[] = { "command", "build", "run", "check",
		"package_command", "packages.install", "packages.attach" };

	if (language_find_entry(name, file, language, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(commands); i++)
		if (load_scripts(language, commands[i], err) < 0)
			return blame_table(err);
	return 0;
}

int
language_find_entry(
    const char *name, const char *file, struct language *language, struct error *err)
{
	language->entry = language->scripts = jv_null();
	if (table_find(name, file, &language->name, &language->entry, err) < 0)
		return -1;
	return check_fields(language, err) < 0 ? blame_table(err) : 0;
}

int
language_load_patterns(struct language *language, struct error *err)
{
	AUTO_FREE char *syntax = xformat("%s.syntax", language->name);

	if (compile_patterns(language, err) < 0 ||
	    syntax_load(&language->syntax, json_at(language->entry, "syntax"), syntax, err) < 0)
		return blame_table(err);
	return 0;
}

void
language_release(struct language *language)
{
	while (language->compiled > 0)
		regfree(&language->patterns[--language->compiled]);
	syntax_release(&language->syntax);
	json_release(&language->scripts);
	json_release(&language->entry);
}

bool
language_is_tag(const struct language *language, const char *tag)
{
	return entry_has_name(language->name, language->entry, tag) ||
	    entry_has_ending(language->entry, tag);
}

static void
copy_line(char seen[LINE_SEEN + 1], const char *line)
{
	size_t len = 0;

	for (; len < LINE_SEEN && line[len] && line[len] != '\n' && line[len] != '\r'; len++)
		seen[len] = line[len];
	seen[len] = '\0';
}

bool
language_matches(const struct language *language, enum language_pattern which, const char *line)
{
	char seen[LINE_SEEN + 1];

	copy_line(seen, line);
	return regexec(&language->patterns[which], seen, 0, NULL, 0) == 0;
}

jv
language_capture(const struct language *language, enum language_pattern which, const char *line)
{
	char seen[LINE_SEEN + 1];
	regmatch_t groups[20];
	size_t last = COUNT(groups) - 1;

	/* Finding the groups is slow, and most lines do not match. */
	if (!language_matches(language, which, line))
		return jv_null();
	copy_line(seen, line);
	if (regexec(&language->patterns[which], seen, COUNT(groups), groups, 0) != 0)
		return jv_null();
	while (last > 0 && groups[last].rm_so < 0)
		last--;
	return json_bytes(seen + groups[last].rm_so, groups[last].rm_eo - groups[last].rm_so);
}

int
language_head_rank(const struct language *language, const char *line)
{
	if (text_starts(line, "#!") && line[2] != '[')
		return 0;
	for (int which = LINE_IS_HEAD; which < language->compiled; which++)
		if (language_matches(language, which, line))
			return 1 + which - LINE_IS_HEAD;
	return -1;
}
