#include "lang/language.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "config/paths.h"

/* Patterns see only this much of a line, which bounds their time. */
#define LINE_SEEN 300
#define NO_LINE "a^"
#define SCRIPT "{script:"

static const struct {
	const char *key, *fallback;
} patterns[LINE_IS_HEAD] = {
	{ "code", "[=(;{]" }, { "defines", NO_LINE }, { "imports", NO_LINE },
	{ "imports_end", NO_LINE }, { "package_import", NO_LINE }, { "unfinished", "[,=+]$" },
	{ "instruction",
	    "^(\\$|>>>) |^[!%]?(sudo )?(pip3?|python3? -m pip|conda|npm|yarn|apt|apt-get|brew|gem|cargo|go) (install|add|get|i) " }
};
static const char usual_head[] = "^(package |<\\?php|declare ?\\(|#!\\[|module .* where)";

static bool
is_listed(jv list, const char *word)
{
	JSON_EACH (each, list)
		if (strcasecmp(json_string(each.value, ""), word) == 0)
			return true;
	return false;
}

static bool
is_name(const struct language *language, const char *name)
{
	return strcasecmp(language->name, name) == 0 ||
	    is_listed(json_at(language->entry, "aliases"), name);
}

static bool
is_file(const struct language *language, const char *file)
{
	const char *ending = strrchr(file, '.');

	return ending && is_listed(json_at(language->entry, "endings"), ending);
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
		{ "run", JSON_ARRAY }, { 0 } };
	static const char *const lists[] = { "needs", "head" };
	jv entry = language->entry;

	if (json_expect_only(entry, fields, language->name, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(lists); i++) {
		AUTO_FREE char *what = xformat("%s.%s", language->name, lists[i]);

		if (json_expect_each(json_at(entry, lists[i]), JSON_NAME, what, err) < 0)
			return -1;
	}
	if (!json_has(entry, "file") || !json_has(entry, "command"))
		return fail(
		    err, "invalid_config", "'%s' needs 'file' and 'command'", language->name);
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

		if (!text_starts(word, SCRIPT))
			continue;

		const char *name = word + strlen(SCRIPT);
		AUTO_FREE char *path = xformat("languages/%.*s", (int)strcspn(name, "}"), name);
		BUF_AUTO struct buf text = { 0 };

		if (share_text(path, &text, err) < 0)
			return -1;
		json_set(&language->scripts, word, json_bytes(text.data, text.len));
	}
	return 0;
}

static int
prepare(struct language *language, struct error *err)
{
	AUTO_FREE char *syntax = xformat("%s.syntax", language->name);

	if (check_fields(language, err) < 0 || compile_patterns(language, err) < 0 ||
	    syntax_load(&language->syntax, json_at(language->entry, "syntax"), syntax, err) < 0 ||
	    load_scripts(language, "command", err) < 0 ||
	    load_scripts(language, "check", err) < 0 ||
	    load_scripts(language, "package_command", err) < 0)
		return fail(err, "invalid_config", "languages.json: %s", err->message);
	return 0;
}

int
language_find(const char *name, const char *file, struct language *language, struct error *err)
{
	static _Thread_local jv table;
	BUF_AUTO struct buf known = { 0 };

	if (!json_is(table, JSON_OBJECT) && share_table("languages.json", &table, err) < 0) {
		json_release(&table);
		return -1;
	}
	language->scripts = jv_null();
	JSON_EACH_KEY (each, table) {
		language->name = each.key;
		language->entry = each.value;
		if (name ? is_name(language, name) : is_file(language, file ? file : ""))
			return prepare(language, err);
		buf_format(&known, "%s%s", known.len ? ", " : "", each.key);
	}
	if (!name)
		return language_find("python", file, language, err);
	return fail(err, "unsupported",
	    "there is no language '%.100s'; use %s, or add it to languages.json", name,
	    buf_string(&known));
}

void
language_release(struct language *language)
{
	while (language->compiled > 0)
		regfree(&language->patterns[--language->compiled]);
	syntax_release(&language->syntax);
	json_release(&language->scripts);
}

bool
language_is_tag(const struct language *language, const char *tag)
{
	return is_name(language, tag) || is_file(language, tag);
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

jv
language_command(const struct language *language, const char *key, const char *file)
{
	AUTO_FREE char *operand = xformat("%s%s", *file == '-' ? "./" : "", file);
	jv command = jv_null();

	JSON_EACH (each, json_at(language->entry, key)) {
		const char *word = json_string(each.value, "");
		jv script = json_key(language->scripts, word);

		json_push(&command,
		    strcmp(word, "{file}") == 0
		        ? json_text(operand)
		        : jv_copy(json_has(script, "") ? script : each.value));
	}
	return command;
}
