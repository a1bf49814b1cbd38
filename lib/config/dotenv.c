#include "config/dotenv.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "config/dotenv-keys.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

static const char *
skip_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

/* Returns the end of the value, or NULL if its quote never closes.  Quotes may span lines. */
static const char *
read_value(const char *at, struct buf *value)
{
	char quote = *at == '"' || *at == '\'' ? *at : '\0';

	if (!quote) {
		for (; *at && *at != '\n' && !(*at == '#' && (at[-1] == ' ' || at[-1] == '\t'));
		     at++)
			buf_add(value, at, 1);
		return at;
	}
	for (at++; *at && *at != quote; at++) {
		at += *at == '\\' && quote == '"' && (at[1] == '"' || at[1] == '\\');
		buf_add(value, at, 1);
	}
	return *at ? at + 1 : NULL;
}

/* Returns what is wrong with a value, or NULL.  It never quotes the value, which may be a key. */
static const char *
complaint_about(const char *start, const char *end, const char *value)
{
	if (!end)
		return "has no closing quote";
	if (!strchr("#\n", *skip_blanks(end)))
		return "goes on after its closing quote";
	if (*start != '\'' && (*value == '$' || strstr(value, "${") || strstr(value, "$(")))
		return "refers to a variable or a command; write the value out";
	return text_starts(value, "“") || text_starts(value, "‘")
	    ? "has curly quotes; use straight ones"
	    : NULL;
}

int
dotenv_parse(const struct buf *bytes, jv known, jv *variables, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	if (text_as_typed(&text, bytes) < 0)
		return fail(err, "invalid_config", "it is not UTF-8 text; save it as UTF-8");
	for (const char *at = buf_string(&text); *(at += strspn(at, " \t\n"));
	     at += strcspn(at, "\n")) {
		at = text_starts(at, "export") && skip_blanks(at + 6) > at + 6 ? skip_blanks(at + 6)
		                                                               : at;

		size_t len = strspn(at, NAME_CHARACTERS);
		AUTO_FREE char *name = xformat("%.*s", (int)len, at);
		BUF_AUTO struct buf raw = { 0 };
		const char *equals = skip_blanks(at + len);
		bool ours = len && json_has(json_key(known, name), "");

		if (*equals != '=' && ours)
			return fail(err, "invalid_config", "%s needs an = and a value", name);
		if (*equals != '=')
			continue;

		const char *start = skip_blanks(equals + 1), *end = read_value(start, &raw);
		AUTO_FREE char *value = text_trim(raw.data, raw.len);
		const char *complaint = complaint_about(start, end, value);

		if (!end || (ours && complaint))
			return fail(err, "invalid_config", "%.100s %s", name, complaint);
		if (ours)
			json_set(variables, name, json_text(value));
		at = end;
	}
	return 0;
}

int
dotenv_load(const char *path, const struct service *const *clouds, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 };
	JSON_AUTO jv variables = jv_object(), services = jv_array();

	if (read_file(AT_FDCWD, path, 1 << 20, &bytes) < 0)
		return fail_errno(err, "cannot read --dotenv '%s'", path);
	if (dotenv_services(clouds, &services, err) < 0)
		return -1;

	JSON_AUTO jv known = dotenv_names(services);

	if (dotenv_parse(&bytes, known, &variables, err) < 0)
		return fail(err, err->code, "--dotenv '%s': %s", path, err->message);
	if (json_length(variables) == 0)
		say("warning: '%s' sets none of the variables that we read", path);
	dotenv_withhold_keys(services, variables, path);
	JSON_EACH_KEY (each, variables)
		setenv(each.key, json_string(each.value, ""), 1);
	return 0;
}
