/* Recognizes the commands that a warm interpreter can run. */
#include <string.h>

#include "base/text.h"
#include "local/forkserver/forkserver.h"

static bool
holds_only(const char *text, const char *allowed)
{
	return text[strspn(text, allowed)] == '\0';
}

static bool
names_python(const char *path)
{
	const char *name = basename(path);

	return text_starts(name, "python") && holds_only(name + strlen("python"), "0123456789.") &&
	    (name == path || *path == '/');
}

/* These options only set a flag as the interpreter starts. */
static bool
is_plain_option(const char *word)
{
	return word[0] == '-' && word[1] && holds_only(word + 1, "bBEIOPqsSu");
}

static bool
is_assignment(const char *word)
{
	return *word != '-' && *word != '=' && strchr(word, '=');
}

bool
python_recognize(const struct strvec *argv, struct python_command *python)
{
	size_t at = 0;

	if (argv->count && strcmp(argv->at[0], "env") == 0)
		for (at = 1; at < argv->count && is_assignment(argv->at[at]);)
			at++;
	if (at >= argv->count || !names_python(argv->at[at]))
		return false;
	python->program = at++;
	while (at < argv->count && is_plain_option(argv->at[at]))
		at++;
	python->rest = at;
	if (at == argv->count || argv->at[at][0] != '-' || !argv->at[at][1])
		return true;
	return (strcmp(argv->at[at], "-c") == 0 || strcmp(argv->at[at], "-m") == 0) &&
	    at + 1 < argv->count;
}
