#include "llm/task/attempt.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "llm/task/evidence.h"

static const char *
choose(const char *flag, jv record, const char *key)
{
	return flag || !json_has(record, key) ? flag : json_string(record, key);
}

static void
warn_of_unknown_ending(const struct language *language, const char *file)
{
	const char *ending = strrchr(file, '.');

	JSON_EACH (each, json_at(language->entry, "endings"))
		if (ending && strcasecmp(ending, json_string(each.value, "")) == 0)
			return;
	say("warning: the name '%.200s' tells no known language, so the program will be %s; see --language",
	    file, language->name);
}

int
attempt_choose_target(struct attempt *attempt, jv record, struct error *err)
{
	const char *language = choose(attempt->flags->language, record, "language");
	const char *file = choose(attempt->flags->file, record, "file");

	file = choose(file, record, "sbx_tests.program");
	if (!language && (!file || strcmp(file, json_string(record, "solution.file")) == 0))
		language = choose(NULL, record, "solution.language");
	if (language_find(language, file, &attempt->language, err) < 0 ||
	    language_load_patterns(&attempt->language, err) < 0)
		return -1;
	if (!language && file)
		warn_of_unknown_ending(&attempt->language, file);
	if (!file && strcmp(attempt->language.name, json_string(record, "solution.language")) == 0)
		file = choose(NULL, record, "solution.file");
	attempt->file = xformat("%s", file ? file : json_string(attempt->language.entry, "file"));
	if (attempt->flags->write_tests && !json_has(attempt->language.entry, "suite.vet"))
		return fail(err, "unsupported",
		    "the model's tests are run by pytest, so they need Python; give your own with --tests");
	if (!*attempt->file || attempt->file[strlen(attempt->file) - 1] == '/')
		return fail(
		    err, "invalid_path", "'%.200s' cannot name the program's file", attempt->file);
	return 0;
}

jv
attempt_command(const struct attempt *attempt, const char *key)
{
	jv command = language_command(&attempt->language, key, attempt->file);

	for (size_t i = 0; i < attempt->flags->arguments.count; i++)
		json_push(&command, json_text(attempt->flags->arguments.at[i]));
	return command;
}

void
attempt_add_check(struct buf *out, const struct attempt *attempt, jv record)
{
	if (attempt->flags->check)
		buf_add_string(out, attempt->flags->check);
	else if (!attempt->flags->cases && !json_has(record, "sbx_tests.script"))
		evidence_command(out, record_own_check(record));
}

void
attempt_release(struct attempt *attempt)
{
	language_release(&attempt->language);
	buf_release(&attempt->peeks);
	briefing_release(&attempt->briefing);
	json_release(&attempt->checks);
	free(attempt->file);
}
