/*
 * Nearly every English word is some package's name.  So a command is read only as far as it is
 * surely one, and what follows an option that we do not know is left out.
 */
#include "llm/answer/mentions.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "lang/packages.h"

#define LINE_SEEN 1000
#define WORDS_SEEN 500
#define MAX_WRAPPINGS 3
#define BEFORE_VERSION "=<>!~[;( "
#define ENDS_WORD " \t\r\n,`\"'#;&|()\\*"

struct reader {
	const struct language *language;
	regex_t mention, list, harmless;
	jv *names;
	int words;
};

static bool
is_among(const char *word, const char *const *words)
{
	for (; *words; words++)
		if (strcasecmp(word, *words) == 0)
			return true;
	return false;
}

static bool
is_prose(const char *word)
{
	static const char *const words[] = { "a", "all", "an", "and", "any", "anything", "are",
		"as", "at", "because", "before", "but", "command", "commands", "first", "for",
		"from", "if", "in", "is", "it", "line", "n/a", "needed", "no", "none", "not",
		"nothing", "on", "once", "or", "required", "since", "so", "step", "that", "the",
		"them", "then", "these", "this", "to", "using", "via", "when", "which", "will",
		"with", NULL };

	return is_among(word, words);
}

static bool
is_file(const char *name)
{
	static const char *const endings[] = { ".gz", ".tgz", ".toml", ".txt", ".whl", ".zip",
		NULL };

	return strchr(name, '.') && is_among(strrchr(name, '.'), endings);
}

static bool
is_full(const struct reader *reader)
{
	return json_length(*reader->names) > PACKAGES_LIMIT || reader->words > WORDS_SEEN;
}

/* Takes a name without its version and its extras.  Returns false if the word has none. */
static bool
take_requirement(struct reader *reader, const char *word)
{
	AUTO_FREE char *bare = text_trim(word, strcspn(word, BEFORE_VERSION));

	reader->words++;
	/* A number is a version, or the start of 2>&1. */
	if (!bare[strspn(bare, "0123456789.")] || is_prose(bare))
		return false;

	JSON_AUTO jv name = is_file(bare) || strstr(word, "://")
	    ? jv_null()
	    : packages_spell(reader->language, bare);

	if (!json_has(name, "")) {
		say("warning: '%.100s' is not a package's name, so it is left out", word);
		return false;
	}
	packages_insert(reader->names, name);
	return true;
}

/* Returns the word at *at without its quotes, and moves past it.  The caller frees it. */
static char *
next_word(const char **at)
{
	const char *start = *at, *end = start;

	if (*start == '"' || *start == '\'') {
		end = start + 1 + strcspn(start + 1, (char[]){ *start, '\n', '\0' });
		if (*end != *start)
			return xformat("%s", "");
		*at = end + 1;
		return text_trim(start + 1, end - start - 1);
	}
	for (bool in_extras = false;
	     *end && (!strchr(ENDS_WORD, *end) || (in_extras && *end == ',')); end++)
		in_extras = *end == '[' || (in_extras && *end != ']');
	*at = end;
	return text_trim(start, end - start);
}

static const char *
skip_gap(const char *at)
{
	for (at += strspn(at, " \t,"); text_starts(at, "\\\n"); at += strspn(at, " \t,"))
		at += 2;
	return at;
}

/* In the middle of a sentence nothing shows where the command ends, so it has one name. */
static void
read_command(struct reader *reader, const char *at, bool in_sentence)
{
	while (!is_full(reader) && *(at = skip_gap(at)) != ']') {
		AUTO_FREE char *word = next_word(&at);
		size_t len = strlen(word);
		bool is_last = in_sentence || *at == '"' || *at == '\'';

		if (regexec(&reader->harmless, word, 0, NULL, 0) == 0 && len) {
			reader->words++;
			continue;
		}
		if (len > 1 && strchr(".:", word[len - 1])) {
			word[len - 1] = '\0';
			is_last = true;
		}
		if (*word == '-' || text_starts(at, " @ ") || !take_requirement(reader, word) ||
		    is_last)
			return;
	}
}

/* The list may go on over several lines of a comment. */
static void
read_list(struct reader *reader, const char *at)
{
	while (!is_full(reader) && (*(at += strspn(at, " \t\r\n,#/")) == '"' || *at == '\'')) {
		AUTO_FREE char *word = next_word(&at);

		take_requirement(reader, word);
	}
}

static bool
follows_word(const char *line, const char *at)
{
	while (at > line && at[-1] == ' ')
		at--;
	return at > line && isalpha((unsigned char)at[-1]);
}

static void
read_line(struct reader *reader, const char *line)
{
	AUTO_FREE char *seen = xformat("%.*s", (int)strnlen(line, LINE_SEEN), line);
	regmatch_t found;

	seen[strcspn(seen, "\n")] = '\0';
	if (regexec(&reader->list, seen, 1, &found, 0) == 0)
		read_list(reader, line + found.rm_eo);
	for (int done = 0; !is_full(reader) &&
	     regexec(&reader->mention, seen + done, 1, &found, done ? REG_NOTBOL : 0) == 0 &&
	     found.rm_eo > 0;
	     done += found.rm_eo)
		read_command(reader, line + done + found.rm_eo,
		    follows_word(line, line + done + found.rm_so));
}

static void
read_text(struct reader *reader, const char *text)
{
	for (; *text && !is_full(reader); text += line_length(text))
		read_line(reader, text);
}

/* A field of names is an array, or else one string.  Either may hold a whole command. */
static void
read_field(struct reader *reader, jv field)
{
	const char *text = json_string(field, "");

	JSON_EACH (item, field)
		if (json_is(item.value, JSON_STRING))
			read_field(reader, item.value);
	if (regexec(&reader->mention, text, 0, NULL, 0) == 0)
		read_text(reader, text);
	else
		for (; *text && !is_full(reader); text += line_length(text))
			read_command(reader, text, false);
}

static void
read_object(struct reader *reader, jv object, int depth)
{
	static const char *const fields[] = { "packages", "dependencies", "requirements", NULL };

	JSON_EACH_KEY (each, object) {
		/* An object without code is data, such as an example of the program's output. */
		if (json_has(object, "code") && is_among(each.key, fields))
			read_field(reader, each.value);
		else if (json_is(each.value, JSON_STRING))
			read_text(reader, json_string(each.value, ""));
		else if (depth < MAX_WRAPPINGS)
			read_object(reader, each.value, depth + 1);
	}
}

void
mentions_find(
    const struct answer *answer, const struct language *language, bool only_ours, jv *names)
{
	struct reader reader = { language, .names = names };
	struct section section = answer_last(answer);

	packages_compile(language, "mention", &reader.mention);
	packages_compile(language, "list", &reader.list);
	packages_compile(language, "harmless", &reader.harmless);
	EACH_PART (part, section) {
		read_text(&reader, part->lead);
		if (part->kind == PART_OBJECT && !only_ours)
			read_object(&reader, part->object, 0);
		if (part->kind == PART_BLOCK && (!only_ours || part->block.kind == BLOCK_OURS))
			read_text(&reader, buf_string(&part->block.code));
	}
	read_text(&reader, section.end->lead);
	regfree(&reader.mention);
	regfree(&reader.list);
	regfree(&reader.harmless);
}
