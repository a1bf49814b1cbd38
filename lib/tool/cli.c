#include "tool/cli.h"

#include <string.h>

#include "base/units.h"

/* The names of the options that were given.  They are compared by address. */
static struct strvec used;

static const struct cli_option *
find(const struct cli_option *const *tables, const char *name, size_t len, char letter)
{
	for (; *tables; tables++)
		for (const struct cli_option *option = *tables; option->help; option++)
			if (letter ? option->letter == letter
			           : option->name && strlen(option->name) == len &&
			            memcmp(option->name, name, len) == 0)
				return option;
	return NULL;
}

/* Stores the value and returns NULL, or returns a description of a valid value. */
static const char *
store(const struct cli_option *option, const char *value)
{
	if (option->string)
		*option->string = value;
	else if (option->list)
		strvec_add(option->list, value);
	else if (option->pairs && (*value == '=' || !strchr(value, '=')))
		return "KEY=VALUE";
	else if (option->pairs)
		strvec_add(option->pairs, value);
	else if (option->duration_ms && (*option->duration_ms = parse_duration_ms(value)) < 0)
		return "a duration such as 90, 1.5s, 20m or 2h, above zero and up to a year";
	else if (option->size && (*option->size = parse_size(value)) < 0)
		return "a size such as 512M or 2G";
	else if (option->count && (*option->count = parse_count(value)) < 0)
		return "a whole number above zero";
	else if (option->number &&
	    (*option->number = strcmp(value, "0") == 0 ? 0 : parse_count(value)) < 0)
		return "a whole number";
	return NULL;
}

/* Takes the option's value from attached, or else from the next word. */
static int
apply(const struct cli_option *option, const char *typed, const char *attached, char ***argv,
    struct error *err)
{
	const char *value = attached, *wanted;

	if (!option)
		return fail(err, "usage", "unknown option '%s'; see --help", typed);
	if (option->name)
		strvec_add(&used, option->name);
	if (option->flag) {
		*option->flag = true;
		return attached ? fail(err, "usage", "%s takes no value", typed) : 0;
	}
	if (!value && (*argv)[1])
		value = *++*argv;
	if (!value)
		return fail(err, "usage", "%s needs a value: %s %s", typed, typed, option->value);
	if ((wanted = store(option, value)))
		return fail(err, "usage", "%s needs %s, not '%.200s'", typed, wanted, value);
	return 0;
}

static int
parse_long(const struct cli_option *const *tables, char ***argv, struct error *err)
{
	const char *word = **argv;
	size_t len = strcspn(word, "=");
	AUTO_FREE char *typed = xformat("%.*s", len < 200 ? (int)len : 200, word);

	return apply(find(tables, word + 2, len - 2, 0), typed, word[len] ? word + len + 1 : NULL,
	    argv, err);
}

static int
parse_letters(const struct cli_option *const *tables, char ***argv, struct error *err)
{
	for (const char *at = **argv + 1; *at; at++) {
		const struct cli_option *option = find(tables, NULL, 0, *at);
		const char typed[] = { '-', *at, '\0' };

		if (!option || !option->flag)
			return apply(option, typed, at[1] ? at + 1 : NULL, argv, err);
		apply(option, typed, NULL, argv, err);
	}
	return 0;
}

int
cli_parse(char **argv, const struct cli_option *const *tables, bool command,
    struct strvec *operands, struct error *err)
{
	struct error later;
	bool options = true, failed = false;

	while (*++argv) {
		const char *word = *argv;

		if (!options || word[0] != '-' || !word[1]) {
			strvec_add(operands, word);
			options = options && !command;
		} else if (strcmp(word, "--") == 0) {
			options = false;
		} else if (word[1] == '-') {
			failed |= parse_long(tables, &argv, failed ? &later : err) < 0;
		} else {
			failed |= parse_letters(tables, &argv, failed ? &later : err) < 0;
		}
	}
	return failed ? -1 : 0;
}

const char *
cli_used(const struct cli_option *table)
{
	for (; table->help; table++)
		for (size_t i = 0; i < used.count; i++)
			if (used.at[i] == table->name)
				return table->name;
	return NULL;
}

void
cli_help(struct buf *out, const struct cli_option *const *tables)
{
	for (; *tables; tables++)
		for (const struct cli_option *option = *tables; option->help; option++) {
			BUF_AUTO struct buf left = { 0 };

			if (option->letter)
				buf_format(
				    &left, "-%c%s", option->letter, option->name ? ", " : "");
			if (option->name)
				buf_format(
				    &left, "%s--%s", option->letter ? "" : "    ", option->name);
			if (option->value)
				buf_format(&left, " %s", option->value);
			buf_format(out, "  %-25s %s\n", buf_string(&left), option->help);
		}
}
