/* Stores the model's program or suite in the record. */
#include <string.h>

#include "check/suite.h"
#include "lang/imports.h"
#include "llm/task/attempt.h"
#include "record/record.h"

/* Records a digest of the program, ignoring line breaks.  Returns true if it was tried before. */
static bool
note_program(jv *record, const struct buf *program)
{
	unsigned long long digest = 0xcbf29ce484222325; /* FNV-1a */
	jv tried = jv_copy(json_at(*record, "sbx_tried"));
	bool repeated = false;

	for (const char *at = program->data; *at; at++)
		if (*at != '\n' && *at != '\r')
			digest = (digest ^ (unsigned char)*at) * 0x100000001b3;

	AUTO_FREE char *hex = xformat("%016llx", digest);

	JSON_EACH (each, tried)
		repeated |= strcmp(json_string(each.value, ""), hex) == 0;
	if (!repeated)
		json_push(&tried, json_text(hex));
	json_set(record, "sbx_tried", tried);
	return repeated;
}

/* "package_command" is not used if the user has changed "command" to another interpreter. */
static bool
runs_in_package(const struct attempt *attempt, const struct buf *program)
{
	jv usual = json_at(attempt->language.entry, "command");
	jv special = json_at(attempt->language.entry, "package_command");

	return json_length(usual) == 2 && json_equal(json_item(usual, 0), json_item(special, 0)) &&
	    imports_own_package(&attempt->language, attempt->file, program->data);
}

void
attempt_store_solution(
    const struct attempt *attempt, jv solution, const struct buf *program, jv *record)
{
	const char *command = runs_in_package(attempt, program) ? "package_command" : "command";

	json_set(&solution, "command", attempt_command(attempt, command));
	/* The user's check may find modules where an import check would not look. */
	if (!attempt->flags->check && !json_has(record_own_check(*record), ""))
		json_set(&solution, "check",
		    language_command(&attempt->language, "check", attempt->file));
	json_set(&solution, "file", json_text(attempt->file));
	json_set(&solution, "language", json_text(attempt->language.name));
	json_set(&solution, "repeats", note_program(record, program) ? jv_true() : jv_null());
	record_set_file(record, attempt->file, program);
	json_set(record, "solution", solution);
}

int
attempt_store_suite(
    const struct attempt *attempt, const struct buf *text, jv *record, struct error *err)
{
	const char *slash = strrchr(attempt->file, '/');
	AUTO_FREE char *file = xformat("test_%s", slash ? slash + 1 : attempt->file);

	return suite_install(record, &attempt->language, file, text, attempt->file, err);
}
