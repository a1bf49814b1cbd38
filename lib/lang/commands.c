#include "lang/commands.h"

#include <string.h>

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

void
language_plan(const struct language *language, const char *file, jv command, jv *build, jv *run)
{
	*build = jv_null();
	*run =
	    json_has(command, "") ? jv_copy(command) : language_command(language, "command", file);
}
