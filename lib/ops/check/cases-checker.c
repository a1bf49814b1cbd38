/* The checker runs in a sandbox that the program never touches, and is called as testlib's are. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "check/verdict.h"
#include "ops/check/cases.h"

#define CHECKER_TIMEOUT_MS 60000
#define TESTLIB_FAIL 3 /* The checker says that it, or the answer, is at fault. */
#define DIRECTORY "/tmp/case"
#define SEPARATORS " \t\n;&|<>()'\"="

enum { INPUT, OUTPUT, ANSWER, FILE_COUNT };
static const char *const names[] = { "input", "output", "answer" };

/* Whether a --put has brought a regular file to this path in the workdir. */
static bool
is_put_file(const struct strvec *puts, const char *path)
{
	for (size_t i = 0; i < puts->count; i++) {
		AUTO_FREE char *name = sbx_copy_name(puts->at[i]);
		const char *rest = strcmp(name, ".") == 0 ? path : sbx_path_beneath(path, name);
		AUTO_FREE char *source =
		    xformat("%s%s%s", puts->at[i], rest && *rest ? "/" : "", rest ? rest : "");
		struct stat info;

		if (rest && stat(source, &info) == 0 && S_ISREG(info.st_mode))
			return true;
	}
	return false;
}

static bool
is_programs_file(const struct check *check, const char *path)
{
	AUTO_FREE char *program = sbx_plain_path(check->file ? check->file : "");

	return strcmp(path, program) == 0 || json_has(record_file_text(*check->record, path), "");
}

int
checker_withhold_files(struct check *check, struct error *err)
{
	AUTO_FREE char *line = xformat("%s", check->flags->checker ? check->flags->checker : "");
	const char *workdir =
	    check->program.own ? check->program.workdir : sbx_workdir(*check->record);

	for (char *rest = line, *word; (word = strtok_r(rest, SEPARATORS, &rest));) {
		AUTO_FREE char *plain = sbx_plain_path(word);
		const char *inside = sbx_path_beneath(plain, workdir),
		           *path = inside ? inside : plain;

		if (*path != '/' && is_put_file(&check->flags->puts, path) &&
		    !is_programs_file(check, path) &&
		    box_remove(&check->program.box, path, false, err) < 0 &&
		    !error_is_about_path(err))
			return -1;
	}
	return 0;
}

/* It gets none of the record's files, since the program could be named like a module it imports. */
static int
open_box(struct checker *checker, struct error *err)
{
	JSON_AUTO jv nothing = jv_object();

	if (checker->box.live && !case_box_may_expire(checker->made_at, CHECKER_TIMEOUT_MS))
		return 0;
	check_box_close(&checker->box);
	checker->box.box.roomy = true;
	checker->made_at = now_ms();
	if (check_box_create(checker->check, &checker->box, FOR_JUDGING, err) < 0)
		return -1;
	return sbx_put(
	    &checker->box.box, &nothing, &checker->check->flags->checker_puts, NULL, err);
}

/* Returns a temporary file with the text as a program would read it. */
static int
copy_text(const struct case_text *text, struct error *err)
{
	CASE_READER_AUTO struct case_reader reader = { -1 };
	BUF_AUTO struct buf piece = { 0 };
	FD_AUTO int copy = case_scratch_file(err);

	if (copy < 0 || case_open(text, &reader, err) < 0)
		return -1;

	ssize_t status = write_all(copy, text->bytes, text->len);

	while (status == 0 && reader.fd >= 0 && (status = case_read(&reader, &piece)) > 0) {
		status = write_all(copy, piece.data, piece.len);
		buf_resize(&piece, 0);
	}
	return status < 0 ? fail(err, "io_error", "cannot copy a case to TMPDIR: %m")
	                  : fd_take(&copy);
}

struct case_files {
	struct tree_source source;
	int fds[FILE_COUNT];
};

static int
feed_file(int fd, const char *name, struct tree_sink *sink, struct error *err)
{
	const struct tree_entry entry = { name, TREE_FILE, 0644, lseek(fd, 0, SEEK_END),
		.target = "" };
	char piece[CHUNK];
	ssize_t got = 1;

	if (sink->entry(sink, &entry, err) < 0)
		return -1;
	for (off_t at = 0; got > 0; at += got) {
		if ((got = pread(fd, piece, sizeof piece, at)) < 0)
			return fail(err, "io_error", "cannot read a temporary file: %m");
		if (sink->data(sink, piece, got, err) < 0)
			return -1;
	}
	return 0;
}

static int
feed_files(struct tree_source *source, struct tree_sink *sink, struct error *err)
{
	int status =
	    sink->entry(sink, &(struct tree_entry){ "", TREE_DIRECTORY, 0755, .target = "" }, err);

	for (int i = 0; status >= 0 && i < FILE_COUNT; i++)
		status = feed_file(((struct case_files *)source)->fds[i], names[i], sink, err);
	return status;
}

/* Whether the line refers to the three paths by itself.  Within single quotes, a $ is plain text.
 */
static bool
names_paths(const char *line)
{
	char quote = 0;

	for (const char *at = line; *at; at++) {
		if (*at == '\\' && quote != '\'' && at[1]) {
			at++;
		} else if (quote ? *at == quote : *at == '\'' || *at == '"') {
			quote = (char)(quote ? 0 : *at);
		} else if (*at == '$' && quote != '\'') {
			const char *name = at + 1 + (at[1] == '{');

			if ((*name && strchr("123@*", *name)) || text_starts(name, "SBX_INPUT") ||
			    text_starts(name, "SBX_OUTPUT") || text_starts(name, "SBX_ANSWER"))
				return true;
		}
	}
	return false;
}

/* The record's variables are left out, since they are the program's. */
static int
run_checker(struct checker *checker, struct case_files *files, jv *result, struct error *err)
{
	const char *given = checker->check->flags->checker;
	AUTO_FREE char *trimmed = text_trim(given, strlen(given));
	AUTO_FREE char *line = xformat("%s%s", trimmed, names_paths(trimmed) ? "" : " \"$@\"");
	const char *argv[] = { "/bin/sh", "-c", line, "checker", DIRECTORY "/input",
		DIRECTORY "/output", DIRECTORY "/answer" };
	const char *env[] = { "SBX_INPUT=" DIRECTORY "/input", "SBX_OUTPUT=" DIRECTORY "/output",
		"SBX_ANSWER=" DIRECTORY "/answer" };
	const struct sbx_exec_flags flags = { .argv = { argv, COUNT(argv) },
		.env = { env, COUNT(env) },
		.timeout_ms = CHECKER_TIMEOUT_MS,
		.max_output = CHUNK };
	JSON_AUTO jv job = jv_object();

	if (box_put(&checker->box.box, DIRECTORY, &files->source, err) < 0 ||
	    sbx_exec(&checker->box.box, &job, &flags, err) < 0)
		return -1;
	json_replace(result, jv_copy(json_at(job, "result")));
	return 0;
}

static bool
is_rejection(jv result)
{
	double code = json_number(result, "exit_code");

	return code == 1 || code == 2;
}

/* An interpreter that fails exits with 1 or 2 as well, so only its words tell the two apart. */
static bool
looks_broken(jv result, bool has_answer)
{
	const char *said = json_string(result, "stderr");

	return MENTIONS(said, "can't open", "cannot open", "no such file", "SyntaxError",
	           "syntax error", "IndentationError", "NameError", "ReferenceError", "ImportError",
	           "ModuleNotFoundError", "cannot find module") ||
	    (has_answer && MENTIONS(said, "Traceback (most recent", "\n    at ", "\n\tat ") &&
	        !MENTIONS(said, "AssertionError"));
}

static int
blame_checker(jv result, struct error *err)
{
	AUTO_FREE char *ending = run_ending(result);
	BUF_AUTO struct buf said = { 0 };
	const char *errors = json_string(result, "stderr");
	AUTO_FREE char *trimmed = text_trim(errors, strlen(errors));

	text_clip(&said, trimmed, strlen(trimmed), 1000);
	return fail(err, "invalid_check",
	    "the --checker %s, which is no verdict; it must exit 0 or 1, and --put brings its files%s%s",
	    ending, said.len ? ": " : "", buf_string(&said));
}

static void
add_message(struct buf *message, jv result)
{
	AUTO_FREE char *both =
	    xformat("%s%s", json_string(result, "stdout"), json_string(result, "stderr"));
	AUTO_FREE char *trimmed = text_trim(both, strlen(both));
	BUF_AUTO struct buf safe = { 0 };

	text_escape(&safe, trimmed, strlen(trimmed));
	buf_add_string(message, safe.len ? "The checker says: " : "The checker rejects it.");
	text_clip(message, buf_string(&safe), safe.len, CASE_SHOWN);
}

/* An output that makes the checker crash or hang is wrong, if the answer does not. */
static int
judge_crash(struct checker *checker, struct case_files *files, jv result, bool has_answer,
    struct buf *message, struct error *err)
{
	JSON_AUTO jv control = jv_null();
	AUTO_FREE char *ending = run_ending(result);

	files->fds[OUTPUT] = files->fds[ANSWER];
	if (json_number(result, "exit_code") == TESTLIB_FAIL)
		return blame_checker(result, err);
	if (run_checker(checker, files, &control, err) < 0)
		return -1;
	if (!result_succeeded(control) && (has_answer || !is_rejection(control)))
		return blame_checker(result, err);
	buf_format(message, "On reading it, the checker %s.", ending);
	return 0;
}

int
checker_accepts(struct checker *checker, const struct test_case *test, int output,
    struct buf *message, struct error *err)
{
	FD_AUTO int input = copy_text(&test->input, err);
	FD_AUTO int answer = input < 0 ? -1 : copy_text(&test->answer, err);
	struct case_files files = { { feed_files }, { input, output, answer } };
	JSON_AUTO jv result = jv_null(), control = jv_null();
	bool has_answer = test->answer.path || test->answer.bytes;

	if (answer < 0 || open_box(checker, err) < 0 ||
	    run_checker(checker, &files, &result, err) < 0)
		return -1;
	if (result_succeeded(result))
		return 1;
	if (!is_rejection(result))
		return judge_crash(checker, &files, result, has_answer, message, err);
	/*
	 * A garbled output may make a sound checker fail, but the expected answer must not. Without
	 * an answer, the checker is to blame if another output makes it fail in the same words.
	 */
	if (looks_broken(result, has_answer)) {
		files.fds[OUTPUT] = has_answer ? answer : input;
		if (run_checker(checker, &files, &control, err) < 0)
			return -1;
		if (!result_succeeded(control) &&
		    (has_answer
		            ? looks_broken(control, true)
		            : json_equal(json_at(control, "stderr"), json_at(result, "stderr"))))
			return blame_checker(control, err);
	}
	add_message(message, result);
	return 0;
}
