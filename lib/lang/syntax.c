/* Loads and checks a language's "syntax".  lexer.c applies it. */
#include "lang/syntax.h"

#include <stdlib.h>
#include <string.h>

/* The syntax for a language that describes none.  It fits most, and does little harm in others. */
static const char guess[] =
    "{\"comments\": ["
    "{\"open\": \"//\", \"after\": \"^ *\"},"
    "{\"open\": \"/*\", \"after\": \"^\", \"close\": \"*/\", \"lines\": true},"
    "{\"open\": \"# \", \"after\": \"^ *\"},"
    "{\"open\": \"-- \", \"after\": \"^ *\"}],"
    "\"strings\": ["
    "{\"open\": \"\\\"\", \"close\": \"\\\"\", \"escape\": \"\\\\\"},"
    "{\"open\": \"'\", \"then\": \"[^']*'\", \"close\": \"\"}]}";
static const struct bracket usual_brackets[] = { { "(", ")" }, { "[", "]" }, { "{", "}" } };

static const char *
string_or_null(jv value)
{
	return *json_string(value, "") ? json_string(value, "") : NULL;
}

static int
load_pair(jv pair, struct bracket *out, const char *what, struct error *err)
{
	*out = (struct bracket){ string_or_null(json_item(pair, 0)),
		string_or_null(json_item(pair, 1)) };
	if (json_length(pair) != 2 || !out->open || !out->close)
		return fail(
		    err, "invalid_config", "'%s' needs pairs, such as [\"(\", \")\"]", what);
	return 0;
}

/* "after" must match up to the span's start, and "then" from there on. */
static int
load_pattern(jv given, const char *key, regex_t **out, const char *what, struct error *err)
{
	bool before = strcmp(key, "after") == 0;
	AUTO_FREE char *anchored = xformat(before ? "(%s)$" : "^(%s)", json_string(given, key));
	regex_t pattern;

	if (!json_has(given, key))
		return 0;
	if (regcomp(&pattern, anchored, REG_EXTENDED) != 0)
		return fail(
		    err, "invalid_config", "'%s.%s' is no extended regular expression", what, key);
	*out = memcpy(xrealloc(NULL, sizeof pattern), &pattern, sizeof pattern);
	return 0;
}

static int
load_span(struct span *span, jv given, const char *what, struct error *err)
{
	static const struct json_field fields[] = { { "open", JSON_NAME }, { "close", JSON_NAME },
		{ "escape", JSON_NAME }, { "after", JSON_NAME }, { "then", JSON_NAME },
		{ "lines", JSON_BOOL }, { "nests", JSON_BOOL }, { "heredoc", JSON_BOOL },
		{ "doubles", JSON_BOOL }, { "code", JSON_ARRAY }, { 0 } };
	struct bracket code = { 0 };

	if (json_expect(given, JSON_OBJECT, what, err) < 0 ||
	    json_expect_only(given, fields, what, err) < 0 ||
	    (json_has(given, "code") && load_pair(json_at(given, "code"), &code, what, err) < 0) ||
	    load_pattern(given, "after", &span->after, what, err) < 0 ||
	    load_pattern(given, "then", &span->then, what, err) < 0)
		return -1;
	span->open = string_or_null(json_at(given, "open"));
	span->close = json_has(given, "close") ? json_string(given, "close") : NULL;
	span->escape = string_or_null(json_at(given, "escape"));
	span->code_open = code.open;
	span->code_close = code.close;
	span->lines = json_equal(json_at(given, "lines"), jv_true());
	span->nests = json_equal(json_at(given, "nests"), jv_true());
	span->heredoc = json_equal(json_at(given, "heredoc"), jv_true());
	span->doubles = json_equal(json_at(given, "doubles"), jv_true());
	if (!span->open || (!span->close && (span->lines || span->heredoc)))
		return fail(
		    err, "invalid_config", "'%s' needs '%s'", what, span->open ? "close" : "open");
	return 0;
}

static int
load_spans(
    struct syntax *syntax, jv description, const char *key, const char *what, struct error *err)
{
	JSON_EACH (each, json_at(description, key)) {
		AUTO_FREE char *name = xformat("%s.%s[%d]", what, key, each.index);

		syntax->spans = xrealloc(syntax->spans, ++syntax->span_count * sizeof(struct span));

		struct span *span = &syntax->spans[syntax->span_count - 1];

		*span = (struct span){ .comment = strcmp(key, "comments") == 0 };
		if (load_span(span, each.value, name, err) < 0)
			return -1;
		syntax->starts[(unsigned char)*span->open] = true;
	}
	return 0;
}

static int
load_brackets(struct syntax *syntax, jv given, const char *what, struct error *err)
{
	AUTO_FREE char *name = xformat("%s.brackets", what);

	syntax->bracket_count =
	    json_has(given, "") ? json_length(given) : (int)COUNT(usual_brackets);
	syntax->brackets = xrealloc(NULL, syntax->bracket_count * sizeof(struct bracket));
	for (int i = 0; i < syntax->bracket_count; i++) {
		struct bracket *bracket = &syntax->brackets[i];

		if (!json_has(given, ""))
			*bracket = usual_brackets[i];
		else if (load_pair(json_item(given, i), bracket, name, err) < 0)
			return -1;
		syntax->starts[(unsigned char)*bracket->open] = true;
		syntax->starts[(unsigned char)*bracket->close] = true;
	}
	return 0;
}

int
syntax_load(struct syntax *syntax, jv description, const char *what, struct error *err)
{
	static const struct json_field fields[] = { { "comments", JSON_ARRAY },
		{ "strings", JSON_ARRAY }, { "brackets", JSON_ARRAY }, { "escape", JSON_NAME },
		{ 0 } };
	static _Thread_local jv guessed;

	*syntax = (struct syntax){ .described = json_has(description, "") };
	if (!syntax->described) {
		if (!json_is(guessed, JSON_OBJECT) &&
		    json_parse(guess, strlen(guess), &guessed, err) < 0)
			return -1;
		description = guessed;
	}
	syntax->escape = string_or_null(json_at(description, "escape"));
	if (syntax->escape)
		syntax->starts[(unsigned char)*syntax->escape] = true;
	if (json_expect_only(description, fields, what, err) < 0 ||
	    load_spans(syntax, description, "comments", what, err) < 0 ||
	    load_spans(syntax, description, "strings", what, err) < 0)
		return -1;
	return load_brackets(syntax, json_at(description, "brackets"), what, err);
}

static void
free_pattern(regex_t *pattern)
{
	if (pattern)
		regfree(pattern);
	free(pattern);
}

void
syntax_release(struct syntax *syntax)
{
	for (int i = 0; i < syntax->span_count; i++) {
		free_pattern(syntax->spans[i].after);
		free_pattern(syntax->spans[i].then);
	}
	free(syntax->spans);
	free(syntax->brackets);
	*syntax = (struct syntax){ 0 };
}
