#include "lang/commands.h"

#include <string.h>

#include "base/text.h"

/* This asks for each line to be written at once, so that a kill loses none. */
#define UNBUFFERED "SBX_UNBUFFERED=1"
#define BUILD_WORD "{build}"

static jv
expand_word(const char *word, jv values)
{
	BUF_AUTO struct buf text = { 0 };

	while (*word) {
		size_t len = *word == '{' ? strcspn(word + 1, "{}") : 0;
		AUTO_FREE char *key = xformat("%.*s", (int)len, word + 1);
		bool known = len && word[len + 1] == '}' && json_has(json_key(values, key), "");

		if (known)
			buf_add_string(&text, json_string(json_key(values, key), ""));
		else
			buf_add(&text, word, 1);
		word += known ? len + 2 : 1;
	}
	return json_text(buf_string(&text));
}

jv
language_expand(const struct language *language, jv words, jv values)
{
	jv command = jv_null();

	(void)language;
	JSON_EACH (word, words)
		json_push(&command, expand_word(json_string(word.value, ""), values));
	return command;
}

static jv
operand(const char *file)
{
	AUTO_FREE char *safe = xformat("%s%s", *file == '-' ? "./" : "", file);

	return json_text(safe);
}

/* Returns a word of the table as a program gets it.  "${build}" is a shell's variable, and stays.
 */
static jv
fill_word(const struct language *language, const char *word, const char *file)
{
	const char *slot = strstr(word, BUILD_WORD);
	BUF_AUTO struct buf text = { 0 };

	if (strcmp(word, "{file}") == 0)
		return operand(file);
	if (text_starts(word, WORD_SCRIPT))
		return jv_copy(json_key(language->scripts, word));
	if (text_starts(word, WORD_HELPER)) {
		const char *name = basename(word + strlen(WORD_HELPER));

		buf_format(&text, LANGUAGE_BUILD_DIR "/%.*s", (int)strcspn(name, "}"), name);
	} else if (slot && (slot == word || slot[-1] != '$')) {
		buf_format(&text, "%.*s" LANGUAGE_BUILD_DIR "%s", (int)(slot - word), word,
		    slot + strlen(BUILD_WORD));
	}
	return json_text(text.len ? text.data : word);
}

static jv
fill_words(const struct language *language, jv words, const char *file)
{
	jv command = jv_null();

	JSON_EACH (each, words)
		json_push(&command,
		    json_is(each.value, JSON_STRING)
		        ? fill_word(language, json_string(each.value, ""), file)
		        : jv_copy(each.value));
	return command;
}

/* A line for sh -c.  The file's name and the helpers' text are its arguments, and never part of it.
 */
struct line {
	const struct language *language;
	struct buf text;
	jv helpers;
};

static void
add_word(struct line *line, const char *word)
{
	static const char plain[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@";
	JSON_AUTO jv filled = fill_word(line->language, word, "");
	const char *text = json_string(filled, "");

	if (strcmp(word, "{file}") == 0)
		buf_add_string(&line->text, " \"$0\"");
	else if (*text && !text[strspn(text, plain)])
		buf_format(&line->text, " %s", text);
	else
		text_add_shell_word(&line->text, text);
}

static void
add_step(struct line *line, const char *before, jv words, const char *after)
{
	buf_add_string(&line->text, before);
	JSON_EACH (each, words)
		add_word(line, json_string(each.value, ""));
	buf_add_string(&line->text, after);
}

static void
add_helpers(struct line *line, jv words)
{
	JSON_EACH (each, words) {
		const char *word = json_string(each.value, "");

		if (!text_starts(word, WORD_HELPER))
			continue;
		buf_add_string(&line->text, " && printf %s \"$1\" >");
		add_word(line, word);
		buf_add_string(&line->text, " && shift");
		json_push(&line->helpers, jv_copy(json_key(line->language->scripts, word)));
	}
}

/*
 * Returns a command that writes the helpers of both, builds, and runs if `runs` is set.  Returns
 * null if nothing has to be done before the run.
 */
static jv
compose(const struct language *language, jv build, jv run, bool runs, const char *file)
{
	struct line line = { language, .helpers = jv_null() };
	jv command = jv_null();

	buf_add_string(&line.text, "mkdir -p " LANGUAGE_BUILD_DIR);
	add_helpers(&line, build);
	add_helpers(&line, run);
	if (json_length(build))
		add_step(&line, " &&", build, " </dev/null >&2");
	if (runs)
		add_step(&line, " && export " UNBUFFERED " && exec", run, " \"$@\"");
	if (json_length(build) || json_length(line.helpers)) {
		command = json_strings(
		    &(struct strvec){ (const char *[]){ "sh", "-c", line.text.data }, 3 });
		json_push(&command, operand(file));
	}
	JSON_EACH (each, line.helpers)
		json_push(&command, jv_copy(each.value));
	buf_release(&line.text);
	json_release(&line.helpers);
	return command;
}

jv
language_command(const struct language *language, const char *key, const char *file)
{
	jv entry = language->entry;
	bool derived = strcmp(key, "command") == 0 && !json_has(entry, key);
	jv words = json_at(entry, derived ? "run" : key);
	jv whole =
	    compose(language, derived ? json_at(entry, "build") : jv_null(), words, true, file);

	return json_has(whole, "") ? whole : fill_words(language, words, file);
}

/* Returns the number of the words if the command starts with them, or else -1.  Releases them. */
static int
prefix_length(jv owned, jv command)
{
	JSON_AUTO jv words = owned;

	JSON_EACH (word, words)
		if (!json_equal(word.value, json_item(command, word.index)))
			return -1;
	return json_length(words) ? json_length(words) : -1;
}

static void
add_arguments(jv *words, jv command, int first)
{
	JSON_EACH (word, command)
		if (word.index >= first)
			json_push(words, jv_copy(word.value));
}

void
language_plan(const struct language *language, const char *file, jv command, jv *build, jv *run)
{
	jv entry = language->entry, words = json_at(entry, "run");
	int len = json_has(command, "")
	    ? prefix_length(language_command(language, "command", file), command)
	    : 0;

	*build = jv_null();
	if (len < 0 || !json_has(words, "")) {
		*run = len ? jv_copy(command) : language_command(language, "command", file);
		return;
	}
	*build = compose(language, json_at(entry, "build"), words, false, file);
	*run = fill_words(language, words, file);
	add_arguments(run, command, len);
}

void
language_plan_unbuffered(
    const struct language *language, const char *file, jv command, jv *build, jv *run)
{
	JSON_AUTO jv buffered = jv_null();

	if (json_has(language->entry, "command")) {
		*build = jv_null();
		*run = json_has(command, "") ? jv_copy(command)
		                             : language_command(language, "command", file);
		return;
	}
	language_plan(language, file, command, build, &buffered);
	*run = jv_null();
	if (json_has(*build, ""))
		*run = json_strings(&(struct strvec){ (const char *[]){ "env", UNBUFFERED }, 2 });
	add_arguments(run, buffered, 0);
}

/* Returns how many of the command's words are one of the language's own commands, or -1. */
static int
own_length(const struct language *language, const char *file, jv command)
{
	jv forms[5] = { language_command(language, "command", file) };
	int len = -1;

	language_plan(language, file, jv_null(), &forms[1], &forms[2]);
	language_plan_unbuffered(language, file, jv_null(), &forms[3], &forms[4]);
	for (size_t i = 0; i < COUNT(forms); i++) {
		int own = prefix_length(forms[i], command);

		len = own > len ? own : len;
	}
	return len;
}

jv
language_show(const struct language *language, const char *file, jv command)
{
	int len = json_has(language->entry, "shown") ? own_length(language, file, command) : -1;

	if (len < 0)
		return jv_copy(command);

	JSON_AUTO jv values = json_object("file", operand(file));
	JSON_AUTO jv start = expand_word(json_string(language->entry, "shown"), values);
	BUF_AUTO struct buf text = { 0 };

	buf_add_string(&text, json_string(start, ""));
	JSON_EACH (word, command)
		if (word.index >= len)
			text_add_shell_word(&text, json_string(word.value, ""));
	return json_text(text.data);
}

jv
language_show_result(jv record)
{
	LANGUAGE_AUTO struct language language = { 0 };
	jv command = json_at(record, "result.command");
	struct error unknown;

	if (!json_has(command, "") ||
	    language_find(json_string(record, "solution.language"), NULL, &language, &unknown) < 0)
		return jv_copy(command);
	return language_show(&language, json_string(record, "solution.file"), command);
}
