#include "llm/task/generate.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "check/suite.h"
#include "lang/imports.h"
#include "lang/toolchain.h"
#include "llm/answer/solution.h"
#include "llm/task/briefing.h"
#include "llm/task/evidence.h"

#define CONTEXT_ROOM 200000

/* The attempt under way. */
struct attempt {
	struct question question;
	const struct generate_flags *flags;
	struct language language;
	char *file;
	struct buf peeks;
	struct briefing briefing;
};

static void
attempt_release(struct attempt *attempt)
{
	language_release(&attempt->language);
	buf_release(&attempt->peeks);
	briefing_release(&attempt->briefing);
	free(attempt->file);
}

#define ATTEMPT_AUTO __attribute__((cleanup(attempt_release)))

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

static int
choose_target(struct attempt *attempt, jv record, struct error *err)
{
	const char *language = choose(attempt->flags->language, record, "language");
	const char *file = choose(attempt->flags->file, record, "file");

	file = choose(file, record, "sbx_tests.program");
	if (!language && (!file || strcmp(file, json_string(record, "solution.file")) == 0))
		language = choose(NULL, record, "solution.language");
	if (language_find(language, file, &attempt->language, err) < 0)
		return -1;
	if (!language && file)
		warn_of_unknown_ending(&attempt->language, file);
	if (!file && strcmp(attempt->language.name, json_string(record, "solution.language")) == 0)
		file = choose(NULL, record, "solution.file");
	attempt->file = xformat("%s", file ? file : json_string(attempt->language.entry, "file"));
	if ((attempt->flags->tests || attempt->flags->write_tests) &&
	    strcmp(attempt->language.name, "python") != 0)
		return fail(err, "unsupported",
		    "tests are run by pytest, so they need Python; --check runs any command");
	if (!*attempt->file || attempt->file[strlen(attempt->file) - 1] == '/')
		return fail(
		    err, "invalid_path", "'%.200s' cannot name the program's file", attempt->file);
	return 0;
}

/* Takes the command over, and adds the words of --arg. */
static jv
with_arguments(const struct attempt *attempt, jv command)
{
	for (size_t i = 0; i < attempt->flags->arguments.count; i++)
		json_push(&command, json_text(attempt->flags->arguments.at[i]));
	return command;
}

static jv
usual_command(const struct attempt *attempt)
{
	return language_command(&attempt->language, "command", attempt->file);
}

/* The user's check as one would type it, or nothing. */
static void
add_check(struct buf *out, const struct attempt *attempt, jv record)
{
	if (attempt->flags->check)
		buf_add_string(out, attempt->flags->check);
	else
		evidence_command(out, record_own_check(record));
}

/* Passages come best first, so it is the end that gives way. */
static void
set_context(jv *values, jv passages, size_t room)
{
	BUF_AUTO struct buf text = { 0 };

	JSON_EACH (each, passages)
		buf_format(&text, "%s## %s (%s)\n%s", text.len ? "\n\n" : "",
		    json_string(each.value, "title"), json_string(each.value, "source"),
		    json_string(each.value, "text"));
	if (room < text.len)
		buf_resize(&text, text_valid_len(text.data, room));
	json_set(values, "context", json_bytes(text.data, text.len));
}

static void
set_commands(jv *values, const struct attempt *attempt, jv record)
{
	BUF_AUTO struct buf run = { 0 }, check = { 0 };
	JSON_AUTO jv command = with_arguments(attempt, usual_command(attempt));

	evidence_command(&run, command);
	add_check(&check, attempt, record);
	evidence_set(values, "run", run.data, run.len, 1000);
	evidence_set(values, "check", check.data, check.len, 1000);
}

static jv
prompt_values(const struct question *question, jv record, int shrink_level)
{
	const struct attempt *attempt = (const struct attempt *)question;
	const char *reason = json_string(record, "verdict.explanation");
	jv values = evidence_values(record, shrink_level),
	   title = json_at(attempt->language.entry, "title");
	/* Under --check, the record's suite decides nothing. */
	jv tests = attempt->flags->check
	    ? jv_null()
	    : record_file_text(record, json_string(record, "sbx_tests.file"));
	AUTO_FREE char *module = suite_module(attempt->file);

	json_set(&values, "language",
	    json_has(title, "") ? jv_copy(title) : json_text(attempt->language.name));
	json_set(&values, "tag", json_text(attempt->language.name));
	json_set(&values, "file", json_text(attempt->file));
	json_set(&values, "follow_up", jv_bool(json_has(record, "solution.worked")));
	json_set(&values, "repeated", jv_bool(json_has(record, "solution.repeats")));
	briefing_values(&attempt->briefing, record, attempt->file, shrink_level, &values);
	evidence_set(&values, "reason", reason, strlen(reason), 4000 >> shrink_level);
	evidence_set(
	    &values, "tests", json_string(tests, ""), json_length(tests), 16000 >> shrink_level);
	evidence_set(
	    &values, "peeks", attempt->peeks.data, attempt->peeks.len, 16000 >> shrink_level);
	json_set(&values, "module", json_text(module));
	set_context(&values, json_at(record, "context"), CONTEXT_ROOM >> 2 * shrink_level);
	set_commands(&values, attempt, record);
	return values;
}

/* Remembers a digest of each program, line breaks aside, and tells whether this one was there. */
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

/* A user who has changed only "command" does not want the shipped one's interpreter. */
static bool
runs_in_package(const struct attempt *attempt, const struct buf *program)
{
	jv usual = json_at(attempt->language.entry, "command");
	jv special = json_at(attempt->language.entry, "package_command");

	return json_length(usual) == 2 && json_equal(json_item(usual, 0), json_item(special, 0)) &&
	    imports_own_package(&attempt->language, attempt->file, program->data);
}

static void
store_solution(const struct attempt *attempt, jv solution, const struct buf *program, jv *record)
{
	jv command = runs_in_package(attempt, program)
	    ? language_command(&attempt->language, "package_command", attempt->file)
	    : usual_command(attempt);

	json_set(&solution, "command", with_arguments(attempt, command));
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

static int
store_suite(const struct attempt *attempt, const struct buf *text, jv *record, struct error *err)
{
	const char *slash = strrchr(attempt->file, '/');
	AUTO_FREE char *file = xformat("test_%s", slash ? slash + 1 : attempt->file);

	return suite_install(record, file, text, attempt->file, true, err);
}

/* The mark outlasts the verdict, which a reply without code would replace. */
static void
begin_follow_up(jv *record)
{
	jv solution = jv_copy(json_at(*record, "solution"));

	if (json_has(solution, "")) {
		json_set(&solution, "worked", jv_true());
		json_delete(&solution, "repeats");
	}
	json_set(record, "solution", solution);
	json_delete(record, "sbx_tried");
	record_drop_run(record);
}

static int
choose_suite(const struct attempt *attempt, jv *record, struct error *err)
{
	const struct generate_flags *flags = attempt->flags;
	const char *tested = json_string(*record, "sbx_tests.program");

	if (flags->tests)
		return suite_install_file(record, flags->tests, attempt->file, err);
	if (*tested && !flags->check && !flags->write_tests && strcmp(tested, attempt->file) != 0)
		return fail(err, "usage",
		    "the record's suite tests '%.200s', not '%.200s'; give --tests or --check for the new file",
		    tested, attempt->file);
	return 0;
}

static int
prepare(struct attempt *attempt, jv *record, struct error *err)
{
	if (record_validate_attempt(*record, err) < 0)
		return -1;
	if (record_verdict_is_finish(*record))
		begin_follow_up(record);
	if (text_is_blank(json_string(*record, "task")))
		return fail(
		    err, "missing_field", "there is no task; give TASK, or 'task' in the record");
	return choose_target(attempt, *record, err) < 0 ? -1 : choose_suite(attempt, record, err);
}

static int
look_at_files(struct attempt *attempt, jv record, struct error *err)
{
	const struct strvec *peeks = &attempt->flags->peeks;

	for (size_t i = 0; i < peeks->count; i++)
		if (evidence_peek(&attempt->peeks, record, peeks->at[i], err) < 0)
			return -1;
	return briefing_gather(&attempt->briefing, record, attempt->file, err);
}

static int
extract(const struct attempt *attempt, const struct reply *reply, jv record, jv *solution,
    struct buf *program, struct error *err)
{
	/* A suite is the block that defines tests, not the one that defines what the task names. */
	const char *task = attempt->flags->write_tests ? NULL : json_string(record, "task");

	if (reply->cut_off)
		error_set(
		    err, "reply_cut_off", "the reply was cut off before its end; see --max-tokens");
	else if (reply->refusal.len)
		error_set(err, "no_code", "the model refused: %.500s", reply->refusal.data);
	else if (solution_extract(
	             reply_text(reply), task, &attempt->language, solution, program, err) == 0)
		return 0;
	err->retryable = true;
	return -1;
}

int
generate(struct endpoint *endpoint, const struct generate_flags *flags, jv *record,
    struct buf *program, struct error *err)
{
	ATTEMPT_AUTO struct attempt attempt = { { flags->write_tests ? "tests" : "solve",
		                                    prompt_values },
		flags, .briefing = { &flags->sandbox, jv_null() } };
	REPLY_AUTO struct reply reply = REPLY_EMPTY;
	JSON_AUTO jv solution = jv_null();

	if (prepare(&attempt, record, err) < 0 || look_at_files(&attempt, *record, err) < 0 ||
	    chat_ask(endpoint, &attempt.question, record, &reply, err) < 0)
		return -1;
	if (endpoint->flags->dry_run)
		return 0;
	if (!flags->write_tests)
		json_set(record, "attempt", jv_number(json_number(*record, "attempt") + 1));
	if (extract(&attempt, &reply, *record, &solution, program, err) < 0)
		return -1;
	record_drop_run(record);
	json_delete(record, "written");
	if (flags->write_tests)
		return store_suite(&attempt, program, record, err);
	store_solution(&attempt, json_take(&solution), program, record);
	return 0;
}

int
generate_needs(const struct generate_flags *flags, jv *record, struct buf *lines, struct error *err)
{
	ATTEMPT_AUTO struct attempt attempt = { .flags = flags,
		.briefing = { &flags->sandbox, jv_null() } };
	BUF_AUTO struct buf check = { 0 };

	if (prepare(&attempt, record, err) < 0)
		return -1;
	if (!flags->write_tests)
		add_check(&check, &attempt, *record);
	toolchain_list(lines, &attempt.language, check.len ? check.data : NULL);
	if (flags->tests || flags->write_tests)
		suite_list_needs(lines);
	return 0;
}
