#include "lang/language.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "config/paths.h"

/* Patterns see only this much of a line, which bounds their time. */
#define LINE_SEEN 300
#define EACH_LINE(line, text) for (const char *line = (text); *(line); (line) = next_line(line))

static const char *const pattern_keys[LANGUAGE_PATTERNS] = { "code", "defines", "imports",
	"imports_end" };

static const char *
next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line == '\n');
}

static bool
is_listed(jv list, const char *word)
{
	JSON_EACH (each, list)
		if (strcasecmp(json_string(each.value, ""), word) == 0)
			return true;
	return false;
}

static int
prepare(struct language *language, struct error *err)
{
	static const struct json_field fields[] = { { "title", JSON_NAME },
		{ "aliases", JSON_ARRAY }, { "endings", JSON_ARRAY }, { "file", JSON_NAME },
		{ "command", JSON_ARRAY }, { "check", JSON_ARRAY }, { "code", JSON_NAME },
		{ "defines", JSON_NAME }, { "imports", JSON_NAME }, { "imports_end", JSON_NAME },
		{ "needs", JSON_OBJECT }, { 0 } };
	jv entry = language->entry;
	AUTO_FREE char *needs = xformat("%s.needs", language->name);

	if (json_expect_only(entry, fields, language->name, err) < 0 ||
	    json_expect_each(json_at(entry, "needs"), JSON_NAME, needs, err) < 0)
		return fail(err, "invalid_config", "languages.json: %s", err->message);
	if (!json_has(entry, "file") || !json_has(entry, "command"))
		return fail(err, "invalid_config",
		    "languages.json: '%s' needs 'file' and 'command'", language->name);
	for (; language->compiled < LANGUAGE_PATTERNS; language->compiled++) {
		const char *key = pattern_keys[language->compiled];
		const char *fallback = language->compiled == LINE_IS_CODE ? "[=(;{]" : "a^";

		if (regcomp(&language->patterns[language->compiled],
		        json_has(entry, key) ? json_string(entry, key) : fallback,
		        REG_EXTENDED) != 0)
			return fail(err, "invalid_config",
			    "languages.json: '%s.%s' is no extended regular expression",
			    language->name, key);
	}
	return 0;
}

int
language_find(const char *name, const char *file, struct language *language, struct error *err)
{
	static jv table;
	const char *ending = file && strrchr(file, '.') ? strrchr(file, '.') : "";
	BUF_AUTO struct buf known = { 0 };

	if (!json_is(table, JSON_OBJECT) && share_table("languages.json", &table, err) < 0) {
		json_release(&table);
		return -1;
	}
	JSON_EACH_KEY (each, table) {
		language->name = each.key;
		language->entry = each.value;
		if (name ? language_is_tag(language, name)
		         : is_listed(json_at(each.value, "endings"), ending))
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
}

bool
language_is_tag(const struct language *language, const char *tag)
{
	return strcasecmp(language->name, tag) == 0 ||
	    is_listed(json_at(language->entry, "aliases"), tag);
}

/* If the line matches and last_group is not NULL, that group's text is added to it. */
static bool
matches(
    const struct language *language, enum language_pattern which, const char *line, jv *last_group)
{
	const regex_t *pattern = &language->patterns[which];
	size_t len = strcspn(line, "\r\n"), last = pattern->re_nsub < 9 ? pattern->re_nsub : 9;
	char seen[LINE_SEEN + 1];
	regmatch_t groups[10];

	snprintf(seen, sizeof seen, "%.*s", len < LINE_SEEN ? (int)len : LINE_SEEN, line);
	if (regexec(pattern, seen, 0, NULL, 0) != 0)
		return false;
	if (last_group && regexec(pattern, seen, COUNT(groups), groups, 0) == 0 &&
	    groups[last].rm_so >= 0)
		json_push(last_group,
		    json_bytes(seen + groups[last].rm_so, groups[last].rm_eo - groups[last].rm_so));
	return true;
}

const char *
language_first_code(const struct language *language, const char *text)
{
	EACH_LINE(line, text)
	if (matches(language, LINE_IS_CODE, line, NULL))
		return line;
	return NULL;
}

jv
language_definitions(const struct language *language, const char *code)
{
	jv names = jv_array();

	EACH_LINE(line, code)
	matches(language, LINE_DEFINES, line, &names);
	return names;
}

/* Up to a semicolon, a comment or the line's end, but not while a bracket is open. */
static size_t
statement_length(const char *start)
{
	const char *at = start;

	for (int open = 0; *at && (open > 0 || !strchr(";\r\n", *at)); at++) {
		if (*at == '#' && at > start)
			at += strcspn(at, "\n") - 1;
		else if (*at == '\\' && at[1])
			at += at[1] == '\r' && at[2] ? 2 : 1;
		else
			open += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
	}
	return at - start;
}

/* Follows Python's long strings across a line: *quote is the open one's character, or NUL. */
static void
track_long_strings(const char *line, char *quote)
{
	for (; *line && *line != '\n' && (*quote || *line != '#'); line++)
		if (strchr("\"'", *line) && line[1] == *line && line[2] == *line &&
		    (!*quote || *quote == *line)) {
			*quote = *quote ? '\0' : *line;
			line += 2;
		}
}

void
language_imports(const struct language *language, const char *code, struct buf *imports)
{
	char quote = '\0';

	EACH_LINE(line, code)
	{
		if (!quote && matches(language, LINE_IMPORTS, line, NULL)) {
			size_t len = statement_length(line);

			buf_format(imports, "%s%.*s", imports->len ? "\n" : "", (int)len, line);
			line += len;
		}
		if (!quote && matches(language, LINE_ENDS_IMPORTS, line, NULL))
			return;
		track_long_strings(line, &quote);
	}
}

jv
language_command(const struct language *language, const char *key, const char *file)
{
	AUTO_FREE char *operand = xformat("%s%s", *file == '-' ? "./" : "", file);
	jv command = jv_null();

	JSON_EACH (word, json_at(language->entry, key))
		json_push(&command,
		    strcmp(json_string(word.value, ""), "{file}") == 0 ? json_text(operand)
		                                                       : jv_copy(word.value));
	return command;
}
