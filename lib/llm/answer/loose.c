#include "llm/answer/loose.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "lang/syntax.h"

#define MAX_DEPTH 32
/* Looking ahead stops after this many bytes of a key or a comment, which bounds its time. */
#define SEEN 200

static bool read_value(const char **at, char closer, int depth, jv *value);

static const char *
skip_blanks(const char *at)
{
	for (int comments = 0; comments < 8; comments++) {
		at += strspn(at, " \t\r\n");

		const char *close = text_starts(at, "/*") ? "*/" : "\n";
		const char *end = text_starts(at, "/*") || text_starts(at, "//") || *at == '#'
		    ? memmem(at, strnlen(at, SEEN), close, strlen(close))
		    : NULL;

		if (!end)
			break;
		at = end + strlen(close);
	}
	return at;
}

/* Returns the text after a key and its colon, or NULL.  Appends the key to `key`, if given. */
static const char *
after_key(const char *at, struct buf *key)
{
	char quote = *at == '"' || *at == '\'' ? *at++ : '\0';
	const char *start = at;

	while (
	    at - start < SEEN && (quote ? !strchr("\n", *at) && *at != quote : is_word_byte(*at)))
		at++;
	if (at == start || (quote && *at != quote))
		return NULL;
	for (; key && start < at; start++)
		buf_add(key, &(char){ (char)tolower((unsigned char)*start) }, 1);
	at += !!quote;
	at += strspn(at, " \t\r\n");
	return *at == ':' ? at + 1 : NULL;
}

bool
loose_starts_object(const char *text)
{
	return *text == '{' && after_key(skip_blanks(text + 1), NULL);
}

/* Whether the object or array goes on here, after a string. */
static bool
follows_string(const char *at, char closer)
{
	const char *next = skip_blanks(at);
	bool parted = *next == ',' || memchr(at, '\n', next - at);

	next = skip_blanks(next + (*next == ','));
	if (*next == closer)
		return next[1] != '"' || !next[2];
	return !*next || (parted && (closer == ']' || after_key(next, NULL)));
}

/*
 * Finds the closing quote.  Unescaped quotes inside the string come in pairs, and the first of a
 * pair is not followed by more JSON.
 */
static const char *
string_end(const char *start, char closer)
{
	const char *at = start + 1;

	for (bool inner = false; *at; at++)
		if (*at == '\\' && at[1])
			at++;
		else if (*at == *start && !inner && follows_string(at + 1, closer))
			break;
		else if (*at == *start)
			inner = !inner;
	return at;
}

static bool
is_json_escape(const char *at)
{
	for (int i = 2; at[1] == 'u' && i < 6; i++)
		if (!isxdigit((unsigned char)at[i]))
			return false;
	return strchr("\"\\/bfnrtu", at[1]);
}

/* An escape such as \d shows that backslashes were not doubled, so \b belongs to a regex too. */
static bool
has_plain_backslash(const char *at, const char *end)
{
	for (; (at = memchr(at, '\\', end - at)); at += 2)
		if (!is_json_escape(at) && at[1] != '\'')
			return true;
	return false;
}

/* Rewrites the string as strict JSON, and lets libjq decode that. */
static bool
decode_string(const char *start, const char *end, jv *value)
{
	BUF_AUTO struct buf strict = { 0 };
	bool plain = has_plain_backslash(start, end), in_quotes = false;

	buf_add_string(&strict, "\"");
	for (const char *at = start + 1; at < end; at++) {
		if (*at == '\n' || text_starts(at, "\\n"))
			in_quotes = false;
		if (text_starts(at, "\\n\\\n")) {
			/* The string is continued on the next line, as in C. */
			buf_add_string(&strict, "\\n");
			at += 3;
		} else if (text_starts(at, "\\'")) {
			/*
			 * Inside the code's own single quotes, the backslash belongs to the code.
			 */
			buf_add_string(&strict, in_quotes && *start == '"' ? "\\\\'" : "'");
			at++;
		} else if (*at == '\\' && is_json_escape(at) && !(plain && strchr("bf", at[1]))) {
			buf_add(&strict, at++, 2);
		} else if (*at == '\\' || *at == '"' || (unsigned char)*at < ' ') {
			buf_format(&strict, "\\u%04x", *at);
		} else {
			in_quotes ^= *at == '\'';
			buf_add(&strict, at, 1);
		}
	}
	buf_add_string(&strict, "\"");
	return json_parse(strict.data, strict.len, value, NULL) == 0;
}

/* Reads a string in Python's triple quotes or JavaScript's backticks, without decoding escapes. */
static bool
read_raw_string(const char **at, const char *quote, char closer, jv *value)
{
	const char *start = *at + strlen(quote), *end = start;

	while ((end = strstr(end, quote)) && !follows_string(end + strlen(quote), closer))
		end++;
	*at = end ? end + strlen(quote) : strchr(start, '\0');
	start += *start == '\n';
	if (end)
		json_replace(value, json_bytes(start, end - start));
	return end;
}

static bool
read_string(const char **at, char closer, jv *value)
{
	const char *start = *at, *end = string_end(start, closer);

	*at = end + !!*end;
	return *end && decode_string(start, end, value);
}

/* A word that JSON does not know, such as None, is null. */
static bool
read_word(const char **at, jv *value)
{
	const char *start = *at;

	while (is_word_byte(**at) || (**at && strchr("+-.", **at)))
		++*at;
	if (*at > start && json_parse(start, *at - start, value, NULL) < 0)
		json_release(value);
	return *at > start;
}

/* A comma may be missing, or follow the last member. */
static bool
read_members(const char **at, char closer, int depth, jv *container)
{
	json_replace(container, closer == '}' ? jv_object() : jv_array());
	for (*at = skip_blanks(*at + 1); **at != closer; *at = skip_blanks(*at + (**at == ','))) {
		BUF_AUTO struct buf key = { 0 };
		JSON_AUTO jv member = jv_false();
		const char *start = closer == '}' ? after_key(*at, &key) : *at;

		if (!start)
			return false;
		*at = skip_blanks(start);

		bool whole = read_value(at, closer, depth + 1, &member);

		if (closer == '}')
			json_set(container, key.data, json_take(&member));
		else
			json_push(container, json_take(&member));
		if (!whole)
			return false;
		*at = skip_blanks(*at);
	}
	++*at;
	return true;
}

static bool
read_value(const char **at, char closer, int depth, jv *value)
{
	static const char *const raw_quotes[] = { "\"\"\"", "'''", "`" };

	if (**at == '{' || **at == '[')
		return depth < MAX_DEPTH && read_members(at, **at == '{' ? '}' : ']', depth, value);
	for (size_t i = 0; i < COUNT(raw_quotes); i++)
		if (text_starts(*at, raw_quotes[i]))
			return read_raw_string(at, raw_quotes[i], closer, value);
	return **at == '"' || **at == '\'' ? read_string(at, closer, value) : read_word(at, value);
}

bool
loose_read(const char *text, jv *object, const char **end)
{
	*end = text;
	return read_members(end, '}', 0, object);
}
