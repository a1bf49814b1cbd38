#include "lang/packages.h"

#include <ctype.h>
#include <string.h>

#include "lang/table.h"

#define PATTERN_FLAGS (REG_EXTENDED | REG_NEWLINE)

static const char *
text_of(const struct language *language, const char *key)
{
	return json_string(json_key(json_at(language->entry, "packages"), key), "");
}

static int
check_entry(const struct language *language, const char *what, struct error *err)
{
	static const struct json_field fields[] = { { "example", JSON_NAME },
		{ "mention", JSON_NAME }, { "name", JSON_NAME }, { "install", JSON_ARRAY },
		{ "attach", JSON_ARRAY }, { "refusal", JSON_NAME }, { "list", JSON_NAME },
		{ "harmless", JSON_NAME }, { "alike", JSON_NAME }, { "source", JSON_NAME },
		{ "probe", JSON_NAME }, { "missing", JSON_NAME }, { 0 } };
	static const char *const required[] = { "example", "mention", "name", "install", "attach",
		"refusal" };
	static const char *const patterns[] = { "mention", "name", "refusal", "list", "harmless" };
	jv entry = json_at(language->entry, "packages");
	regex_t pattern;

	if (json_expect_only(entry, fields, what, err) < 0 ||
	    json_expect_each(json_at(entry, "install"), JSON_NAME, what, err) < 0 ||
	    json_expect_each(json_at(entry, "attach"), JSON_NAME, what, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(required); i++)
		if (!json_length(json_key(entry, required[i])))
			return fail(err, "invalid_config", "'%s' needs '%s'", what, required[i]);
	for (size_t i = 0; i < COUNT(patterns); i++) {
		if (regcomp(&pattern, text_of(language, patterns[i]), PATTERN_FLAGS) != 0)
			return fail(err, "invalid_config",
			    "'%s.%s' is no extended regular expression", what, patterns[i]);
		regfree(&pattern);
	}
	return 0;
}

int
packages_require(const struct language *language, struct error *err)
{
	AUTO_FREE char *what = xformat("%s.packages", language->name);

	if (!json_has(language->entry, "packages"))
		return fail(err, "unsupported",
		    "--install cannot add packages for the language '%s'; install them with --setup",
		    language->name);
	if (check_entry(language, what, err) < 0)
		return fail(err, "invalid_config", "languages.json: %s", err->message);
	return 0;
}

void
packages_compile(const struct language *language, const char *key, regex_t *pattern)
{
	const char *text = text_of(language, key);

	/* A pattern that the entry leaves out matches nothing. */
	regcomp(pattern, *text ? text : "a^", PATTERN_FLAGS);
}

static bool
is_name(const struct language *language, const char *word)
{
	size_t len = strlen(word);
	regmatch_t found;
	regex_t pattern;

	/* No table can make an option pass for a name. */
	if (!len || len > PACKAGE_NAME_LIMIT || *word == '-')
		return false;
	for (const char *at = word; *at; at++)
		if (*at <= ' ' || *at > '~')
			return false;
	packages_compile(language, "name", &pattern);

	bool matches = regexec(&pattern, word, 1, &found, 0) == 0 && found.rm_so == 0 &&
	    (size_t)found.rm_eo == len;

	regfree(&pattern);
	return matches;
}

jv
packages_spell(const struct language *language, const char *word)
{
	const char *alike = text_of(language, "alike");
	BUF_AUTO struct buf name = { 0 };

	if (!is_name(language, word))
		return jv_null();
	if (!*alike)
		return json_text(word);
	while (*word) {
		size_t run = strspn(word, alike);

		buf_format(&name, "%c", run ? *alike : tolower((unsigned char)*word));
		word += run ? run : 1;
	}
	return is_name(language, name.data) ? json_text(name.data) : jv_null();
}

void
packages_insert(jv *names, jv name)
{
	const char *text = json_string(name, "");
	jv sorted = jv_array();

	JSON_EACH (each, *names)
		if (strcmp(json_string(each.value, ""), text) < 0)
			json_push(&sorted, jv_copy(each.value));
	json_push(&sorted, jv_copy(name));
	JSON_EACH (each, *names)
		if (strcmp(json_string(each.value, ""), text) > 0)
			json_push(&sorted, jv_copy(each.value));
	json_replace(names, sorted);
}

int
packages_validate(jv record, struct error *err)
{
	static const struct json_field fields[] = { { "language", JSON_NAME },
		{ "names", JSON_ARRAY }, { 0 } };
	jv packages = json_at(record, "sbx_packages");

	if (!json_has(packages, ""))
		return 0;
	if (json_expect(packages, JSON_OBJECT, "sbx_packages", err) < 0 ||
	    json_expect_fields(packages, fields, "sbx_packages", err) < 0)
		return -1;
	return json_expect_each(json_at(packages, "names"), JSON_NAME, "sbx_packages.names", err);
}

jv
packages_of(jv record, const struct language *language)
{
	const char *own = json_string(record, "sbx_packages.language");

	return language_is_tag(language, *own ? own : LANGUAGE_DEFAULT)
	    ? json_at(record, "sbx_packages.names")
	    : jv_null();
}

void
packages_join(struct buf *out, jv names)
{
	JSON_EACH (name, names)
		buf_format(out, "%s%s", name.index ? " " : "", json_string(name.value, ""));
}

void
packages_list_needs(struct buf *lines, const struct language *language)
{
	if (*text_of(language, "probe"))
		buf_format(lines, "installer\t%s\n", text_of(language, "probe"));
}
