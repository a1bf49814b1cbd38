#include "check/suite.h"

#include <fcntl.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "config/paths.h"
#include "record/record.h"

#define RUNNER ".sbx/run_tests.py"

char *
suite_module(const char *program)
{
	const char *ending = strrchr(program, '.');
	char *module =
	    xformat("%.*s", ending ? (int)(ending - program) : (int)strlen(program), program);

	for (char *slash = module; (slash = strchr(slash, '/'));)
		*slash = '.';
	return module;
}

void
suite_list_needs(struct buf *lines)
{
	buf_add_string(lines,
	    "installable\t"
	    "python3 -c 'import importlib.util as u, sys; "
	    "sys.exit(3 if u.find_spec(\"pytest\") is None else 0)'\t"
	    "python3 -m pip install --quiet pytest\n");
}

int
suite_install(jv *record, const char *file, const struct buf *text, const char *program,
    bool generated, struct error *err)
{
	BUF_AUTO struct buf runner = { 0 };
	AUTO_FREE char *module = suite_module(program);
	const char *command[] = { "python3", RUNNER, file },
	           *vet[] = { "python3", RUNNER, file, module };

	/* Only the last part of the path is compared, since a directory has many spellings. */
	if (strcmp(file, basename(program)) == 0)
		return fail(err, "usage",
		    "the tests and the program are both '%s'; name the program with --file", file);
	if (share_text("languages/python/run_tests.py", &runner, err) < 0)
		return -1;

	jv exec = jv_copy(json_at(*record, "exec"));
	jv note = json_object("file", json_text(file), "program", json_text(program), "generated",
	    jv_bool(generated), "vet", json_strings(&(struct strvec){ vet, COUNT(vet) }));

	json_set(&exec, "command", json_strings(&(struct strvec){ command, COUNT(command) }));
	/* The new suite takes the place of an earlier one, whatever that was called. */
	if (json_has(*record, "sbx_tests.file"))
		record_remove_file(record, json_string(*record, "sbx_tests.file"));
	record_set_file(record, file, text);
	record_set_file(record, RUNNER, &runner);
	json_set(record, "exec", exec);
	json_set(record, "sbx_tests", note);
	return 0;
}

int
suite_install_file(jv *record, const char *path, const char *program, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 }, text = { 0 };
	const char *slash = strrchr(path, '/'), *ending = strrchr(path, '.');

	if (read_file(AT_FDCWD, path, 16 << 20, &bytes) < 0)
		return fail_errno(err, "cannot read --tests '%s'", path);
	if (!ending || strcmp(ending, ".py") != 0 || text_as_typed(&text, &bytes) < 0)
		return fail(err, "usage",
		    "--tests '%s' must be a .py file in UTF-8; --check runs any other tests", path);
	return suite_install(record, slash ? slash + 1 : path, &text, program, false, err);
}
