#include "lang/names.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum place { IN_IMPORT, IN_DEFINITION, IN_ACTION };

bool
set_has(jv set, const char *name)
{
	return json_has(json_key(set, name), "");
}

bool
sets_meet(jv a, jv b)
{
	if (json_length(a) > json_length(b))
		return sets_meet(b, a);
	JSON_EACH_KEY (each, a)
		if (set_has(b, each.key))
			return true;
	return false;
}

/* In a string, only ${name}, $name and {name} are names.  A word after a dot is a member. */
static bool
is_name(const struct source *source, size_t at)
{
	char before = at ? source->text[at - 1] : '\n';

	if (isdigit((unsigned char)source->text[at]) || source->mask[at] == MASK_COMMENT)
		return false;
	return source->mask[at] == MASK_STRING ? before == '{' || before == '$' : before != '.';
}

/* Keywords in an import are not imported names, and would match any other code that has them. */
static bool
is_keyword(const char *word)
{
	static const char *const keywords[] = { "import", "from", "as", "const", "let", "var",
		"require", "include", "use", "using", "namespace", "static" };

	for (size_t i = 0; i < COUNT(keywords); i++)
		if (strcmp(word, keywords[i]) == 0)
			return true;
	return false;
}

/* Whether the name is assigned to, as in "a = ", "a, b = " or "a: int = ". */
static bool
is_assigned(const char *after, bool starts_line)
{
	for (int seen = 0; seen < 80 && *after; seen++, after++)
		if (*after == '=')
			return after[1] != '=';
		else if (*after != ' ' &&
		    !(starts_line && (is_word_byte(*after) || strchr(",:", *after))))
			break;
	return false;
}

/* A line's assignments take effect at its end, since "a = a + 1" needs an earlier "a". */
static void
read_line(struct names *names, const struct source *source, size_t line, enum place place)
{
	const char *text = source->text, *mask = source->mask;
	size_t end = line + line_length(text + line), first = line + strspn(text + line, " \t");
	bool in_code = mask[first] == text[first], is_bound = false;
	bool in_parameters = in_code && place == IN_DEFINITION &&
	    language_matches(source->language, LINE_DEFINES, text + first);
	JSON_AUTO jv assigned = jv_object(), used = jv_object();
	JSON_AUTO jv defined = in_code && place != IN_IMPORT
	    ? language_capture(source->language, LINE_DEFINES, text + line)
	    : jv_null();

	if (json_has(defined, ""))
		json_set(&names->defines, json_string(defined, ""), jv_true());
	for (size_t at = first, len; at < end; at += len + !len) {
		for (len = 0; is_word_byte(text[at + len]);)
			len++;
		in_parameters &= mask[at] != ')';
		if (!len || !is_name(source, at))
			continue;

		AUTO_FREE char *name = text_trim(text + at, len);
		const char *after = mask + at + len;

		if (place == IN_IMPORT)
			json_set(&names->imported, name, is_keyword(name) ? jv_null() : jv_true());
		else if (is_bound || (in_parameters && *after && strchr(",):=", *after)))
			json_set(&names->assigns, name, jv_true());
		else if (is_assigned(after, *after == ',' || (at == first && *after == ':')))
			json_set(&assigned, name, jv_true());
		else
			json_set(&used, name, jv_true());
		is_bound = strcmp(name, "for") == 0 || strcmp(name, "as") == 0 ||
		    strcmp(name, "lambda") == 0 || (is_bound && *after == ',');
	}
	JSON_EACH_KEY (each, used)
		if (!set_has(names->assigns, each.key))
			json_set(&names->needs, each.key, jv_true());
	json_merge(&names->assigns, assigned);
	if (place == IN_ACTION) {
		json_merge(&names->runs, used);
		json_merge(&names->variables, assigned);
	}
}

struct names
names_read(const struct source *source)
{
	struct names names = { jv_object(), jv_object(), jv_object(), jv_object(), jv_object(),
		jv_object() };

	EACH_STATEMENT (each, source) {
		JSON_AUTO jv name = statement_name(source, each);
		enum place place = statement_is_import(source, each) ? IN_IMPORT
		    : json_has(name, "")                             ? IN_DEFINITION
		                                                     : IN_ACTION;

		if (statement_head_rank(source, each) >= 0)
			continue;
		names.acts |= place == IN_ACTION;
		for (size_t at = each->code; at < each->end; at += line_length(source->text + at))
			read_line(&names, source, at, place);
	}
	JSON_EACH_KEY (each, names.defines)
		json_delete(&names.needs, each.key);
	JSON_EACH_KEY (each, names.imported)
		json_delete(&names.needs, each.key);
	return names;
}

void
names_release(struct names *names)
{
	jv *sets[] = { &names->defines, &names->imported, &names->variables, &names->assigns,
		&names->needs, &names->runs };

	for (size_t i = 0; i < COUNT(sets); i++)
		json_release(sets[i]);
}
