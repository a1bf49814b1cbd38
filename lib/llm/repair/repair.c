#include "llm/repair/repair.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "check/suite.h"
#include "edit/edit.h"
#include "lang/packages.h"
#include "llm/task/attempt.h"
#include "llm/task/evidence.h"
#include "llm/task/packages.h"
#include "llm/window.h"
#include "repo/repo.h"
#include "sandbox/names.h"

#define FILES_ROOM 200000
/* A small model has a small window, which must also hold the files that it writes out. */
#define SMALL_FILES_ROOM 14000
#define SMALL_SHRINK_LEVEL 2
#define TURNS_ROOM 100000
#define SMALL_MODEL_BILLIONS 34

struct conversation {
	struct question question; /* first, so that prompt_values() can find the rest */
	const struct generate_flags *flags;
	const struct repair_flags *own;
	struct briefing briefing;
	struct buf check;         /* as one would type it */
	jv tests;                 /* the text of a suite that is not among the files */
	bool whole;               /* The model is asked for whole files. */
	jv feedback;              /* on the last reply */
	jv *sent;                 /* the opening and the turns of the last request */
	struct language language; /* of the packages, under --install */
};

struct loader {
	struct edit_rules rules;
	struct repo repo;
};

int
repair_check_flags(const struct repair_flags *own, struct error *err)
{
	if (own->format && strcmp(own->format, "blocks") != 0 && strcmp(own->format, "whole") != 0)
		return fail(
		    err, "usage", "--edit-format needs blocks or whole, not '%.100s'", own->format);
	return 0;
}

/* Open models have their size in their name, as in "coder-1.5b" or "Smol-135M". */
static bool
is_small(const struct endpoint *endpoint)
{
	regex_t size;
	regmatch_t found[3];

	if (endpoint->flags->small || !endpoint->model)
		return endpoint->flags->small || provider_is(&endpoint->provider, "local");
	if (regcomp(&size, "[-_:/ ]([0-9]+\\.?[0-9]*b|[0-9]{3}m)([-_:. ]|$)",
	        REG_EXTENDED | REG_ICASE) != 0)
		return false;

	bool has_size = regexec(&size, endpoint->model, COUNT(found), found, 0) == 0;

	regfree(&size);
	return has_size &&
	    (strchr("mM", endpoint->model[found[1].rm_eo - 1]) ||
	        strtod(endpoint->model + found[1].rm_so, NULL) <= SMALL_MODEL_BILLIONS);
}

static jv
make_opening(const struct conversation *talk, jv record, int shrink_level)
{
	jv values = json_object("task", jv_copy(json_at(record, "task")));
	jv map = json_at(record, "sbx_repo.map"), patch = json_at(record, "solution.patch");
	int level = shrink_level + (talk->whole ? SMALL_SHRINK_LEVEL : 0);

	view_files(record, (talk->whole ? SMALL_FILES_ROOM : FILES_ROOM) >> shrink_level, &values);
	evidence_set(&values, "map", json_string(map, ""), json_length(map), 16000 >> 2 * level);
	evidence_set(&values, "patch", json_string(patch, ""), json_length(patch), 8000 >> level);
	evidence_set(&values, "tests", json_string(talk->tests, ""), json_length(talk->tests),
	    16000 >> level);
	evidence_set(&values, "feedback", json_string(talk->feedback, ""),
	    json_length(talk->feedback), 24000 >> level);
	evidence_set_context(&values, record, level);
	return values;
}

/* A model that rewrites whole files gets a new start after each attempt, to see one version of
 * each. */
static bool
can_go_on(const struct conversation *talk, jv record, int shrink_level)
{
	size_t room = talk->whole ? SMALL_FILES_ROOM / 2 : TURNS_ROOM;

	return shrink_level == 0 && json_has(record, "sbx_edit.opening") &&
	    (!talk->whole || json_has(record, "sbx_edit.command")) &&
	    window_bytes_of_turns(json_at(record, "sbx_edit.turns")) <= room;
}

static void
set_put_names(jv *values, const struct strvec *puts)
{
	BUF_AUTO struct buf names = { 0 };

	for (size_t i = 0; i < puts->count; i++) {
		AUTO_FREE char *name = sbx_copy_name(puts->at[i]);

		if (strcmp(name, ".") != 0)
			buf_format(&names, "%s%s", names.len ? ", " : "", name);
	}
	evidence_set(values, "puts", names.data, names.len, 1000);
}

static jv
prompt_values(const struct question *question, jv record, int shrink_level)
{
	const struct conversation *talk = (const struct conversation *)question;
	bool goes_on = can_go_on(talk, record, shrink_level);
	jv values = goes_on ? jv_copy(json_at(record, "sbx_edit.opening"))
	                    : make_opening(talk, record, shrink_level);
	jv turns = goes_on ? jv_copy(json_at(record, "sbx_edit.turns")) : jv_array();
	AUTO_FREE char *steps = xformat("%lld", talk->own->steps);

	json_replace(talk->sent, json_object("opening", jv_copy(values), "turns", jv_copy(turns)));
	briefing_machine(&talk->briefing, record, &values);
	evidence_set(&values, "check", talk->check.data, talk->check.len, 1000);
	install_values(talk->flags->install ? &talk->language : NULL, record, &values);
	json_set(&values, "turns", turns);
	json_set(&values, "whole", jv_bool(talk->whole));
	json_set(&values, "blocks",
	    jv_bool(!talk->whole || json_equal(json_at(values, "has_excerpts"), jv_true())));
	json_set(&values, "keep_tests", jv_bool(talk->own->keep_tests));
	json_set(&values, "hidden", jv_bool(talk->flags->hidden.count || suite_is_hidden(record)));
	set_put_names(&values, &talk->flags->sandbox.host_paths);
	json_set(&values, "steps", json_text(talk->own->steps ? steps : ""));
	return values;
}

/* Sets one key of the record's "sbx_edit", and takes ownership of the value. */
static void
set_state(jv *record, const char *key, jv value)
{
	jv state = jv_copy(json_at(*record, "sbx_edit"));

	json_set(&state, key, value);
	json_set(record, "sbx_edit", state);
}

static void
set_last_feedback(jv *record, jv feedback)
{
	jv turns = jv_copy(json_at(*record, "sbx_edit.turns"));
	int last = json_length(turns) - 1;
	jv turn = jv_copy(json_item(turns, last));

	json_set(&turn, "feedback", jv_copy(feedback));
	set_state(record, "turns", jv_array_set(turns, last, turn));
}

/* A reply that was refused has had its feedback at once. */
static int
take_feedback(struct conversation *talk, jv *record, struct error *err)
{
	jv turns = json_at(*record, "sbx_edit.turns");
	jv last = json_item(turns, json_length(turns) - 1);

	if (json_has(last, "feedback")) {
		talk->feedback = jv_copy(json_at(last, "feedback"));
		return 0;
	}
	if (feedback_text(*record, NULL, talk->own->steps, talk->whole ? SMALL_SHRINK_LEVEL : 0,
	        &talk->feedback, err) < 0)
		return -1;
	if (json_has(last, ""))
		set_last_feedback(record, talk->feedback);
	return 0;
}

static void
add_turn(const struct conversation *talk, jv *record, const char *answer)
{
	jv turns = jv_copy(json_at(*talk->sent, "turns"));

	/* Some APIs refuse an empty message. */
	json_push(&turns,
	    json_object("reply", json_text(text_is_blank(answer) ? "(no answer)" : answer)));
	set_state(record, "opening", jv_copy(json_at(*talk->sent, "opening")));
	set_state(record, "turns", turns);
	set_state(record, "task", jv_copy(json_at(*record, "task")));
	set_state(record, "command", jv_null());
	record_drop_run(record);
	json_delete(record, "written");
}

static void
loader_release(struct loader *loader)
{
	repo_release(&loader->repo);
}

static int
load_from_repo(const struct edit_rules *rules, const char *path, jv *entry, struct error *err)
{
	return repo_load(&((struct loader *)rules)->repo, path, entry, err);
}

/* Whether a --put copies a file to this path, other than the repository's own. */
static bool
is_put(const struct conversation *talk, const char *path)
{
	const struct strvec *puts = &talk->flags->sandbox.host_paths;

	for (size_t i = 0; talk->own->repo && i < puts->count; i++) {
		AUTO_FREE char *name = sbx_copy_name(puts->at[i]);
		bool is_top = strcmp(name, ".") == 0;

		if (!is_top && !sbx_path_beneath(path, name))
			continue;

		AUTO_FREE char *source = sbx_join(
		                   puts->at[i], is_top ? path : sbx_path_beneath(path, name)),
		               *place = sbx_place_in(talk->own->repo, source);

		if (lstat(source, &(struct stat){ 0 }) == 0 && !(place && strcmp(place, path) == 0))
			return true;
	}
	return false;
}

/* Edits are copied in last, so one could replace the very script or data that checks it. */
static int
spare_puts(const struct conversation *talk, jv record, struct error *err)
{
	JSON_EACH (file, json_at(record, "sbx_edit.originals"))
		if (is_put(talk, json_string(file.value, "path")))
			return fail(err, "edit_failed",
			    "'%.800s' is supplied from outside the project, so it cannot be changed",
			    json_string(file.value, "path"));
	return 0;
}

static int
apply(const struct conversation *talk, jv *record, const char *answer, struct error *err)
{
	const struct repair_flags *own = talk->own;
	AUTO_FREE char *suite =
	    talk->flags->tests ? sbx_place_in(own->repo, talk->flags->tests) : NULL;
	__attribute__((cleanup(loader_release))) struct loader loader = {
		{ own->repo ? load_from_repo : NULL, own->keep_tests,
		    suite                 ? suite
		        : talk->check.len ? talk->check.data
		                          : NULL }
	};

	if (own->repo &&
	    repo_open(&loader.repo, own->repo, &talk->flags->sandbox.excluded, err) < 0)
		return -1;

	JSON_AUTO jv edited = jv_copy(*record);
	int status = edit_apply(&edited, answer, &loader.rules, err);

	if (status != EDIT_APPLIED)
		return status;
	if (spare_puts(talk, edited, err) < 0)
		return -1;
	json_replace(record, json_take(&edited));
	return EDIT_APPLIED;
}

enum { ATTEMPTED, ASKED };

static int
act_on(const struct conversation *talk, jv *record, const struct reply *reply, const char *answer,
    struct error *err)
{
	BUF_AUTO struct buf command = { 0 };
	double steps = json_number(*record, "sbx_edit.steps");

	if (reply->cut_off)
		return fail(
		    err, "reply_cut_off", "the reply was cut off before its end; see --max-tokens");
	if (reply->refusal.len)
		return fail(err, "no_code", "the model refused: %.500s", reply->refusal.data);

	int status = apply(talk, record, answer, err);
	int added = status >= 0 && talk->flags->install
	    ? install_take_names(&talk->language, answer, true, record, err)
	    : 0;

	if (status < 0 || added < 0)
		return -1;
	/* A package may be all that the earlier edits lacked. */
	if (status != EDIT_NONE || (added && json_has(*record, "solution.patch")))
		return ATTEMPTED;
	if (repair_command(answer, &command, err) < 0)
		return -1;
	if (text_is_blank(buf_string(&command)))
		return fail(err, "no_code", "the reply holds no change to a file");
	if (steps >= (double)talk->own->steps)
		return fail(err, "no_code",
		    "the reply holds no change to a file, and no more commands can be run");
	set_state(record, "steps", jv_number(steps + 1));
	set_state(record, "command",
	    JV_ARRAY(json_text("bash"), json_text("-c"), json_text(command.data)));
	return ASKED;
}

/* The model's own mistakes are told to it in the next request. */
static int
refuse(const struct conversation *talk, jv *record, struct error *err)
{
	JSON_AUTO jv feedback = jv_null();
	struct error late;

	err->retryable = error_is(err, "edit_failed") || error_is(err, "no_code") ||
	    error_is(err, "reply_cut_off");
	if (err->retryable &&
	    feedback_text(*record, err->message, talk->own->steps, 0, &feedback, &late) == 0)
		set_last_feedback(record, feedback);
	return -1;
}

static int
describe_check(struct conversation *talk, jv record, struct error *err)
{
	const struct generate_flags *flags = talk->flags;
	AUTO_FREE char *place = flags->tests ? sbx_place_in(talk->own->repo, flags->tests) : NULL;

	if (flags->check)
		buf_add_string(&talk->check, flags->check);
	else if (flags->tests)
		buf_format(&talk->check, "the tests in %s", place ? place : "the message below");
	else if (!json_has(record, "sbx_tests.script"))
		evidence_command(&talk->check, record_own_check(record));
	else if (!suite_is_hidden(record))
		json_replace(&talk->tests, jv_copy(json_at(record, "sbx_tests.script")));
	return flags->tests && !place ? checks_read_suite(flags, &talk->tests, err) : 0;
}

static void
conversation_release(struct conversation *talk)
{
	buf_release(&talk->check);
	json_release(&talk->tests);
	json_release(&talk->feedback);
	language_release(&talk->language);
}

static int
validate(jv record, struct error *err)
{
	if (record_validate_attempt(record, err) < 0 || record_validate_files(record, err) < 0 ||
	    record_validate_own_check(record, err) < 0 ||
	    record_validate_conversation(record, err) < 0)
		return -1;
	if (text_is_blank(json_string(record, "task")))
		return fail(
		    err, "missing_field", "there is no task; give TASK, or 'task' in the record");
	JSON_EACH (file, json_at(record, "files"))
		if (suite_is_hidden(record) &&
		    record_file_is_test(record, json_string(file.value, "path")))
			return fail(err, "unsupported",
			    "a model that edits can read all of 'files', so no suite there is hidden; use --hidden");
	return 0;
}

int
repair(struct endpoint *endpoint, const struct generate_flags *flags,
    const struct repair_flags *own, jv *record, struct error *err)
{
	JSON_AUTO jv sent = jv_null();
	REPLY_AUTO struct reply reply = REPLY_EMPTY;
	__attribute__((cleanup(conversation_release))) struct conversation talk = {
		{ "edit", prompt_values, .wants_text = true }, flags, own, { &flags->sandbox },
		.tests = jv_null(), .feedback = jv_null(), .sent = &sent
	};

	if (validate(*record, err) < 0 || endpoint_resolve(endpoint, err) < 0)
		return -1;
	if (flags->install &&
	    (packages_validate(*record, err) < 0 ||
	        install_find_language(flags->language, own->repo, &talk.language, err) < 0))
		return -1;
	talk.whole = own->format ? strcmp(own->format, "whole") == 0 : is_small(endpoint);
	if (describe_check(&talk, *record, err) < 0 || take_feedback(&talk, record, err) < 0 ||
	    chat_ask(endpoint, &talk.question, record, &reply, err) < 0)
		return -1;
	if (endpoint->flags->dry_run)
		return 0;

	const char *answer = repair_answer(reply_text(&reply), json_at(*record, "files"));

	add_turn(&talk, record, answer);

	int outcome = act_on(&talk, record, &reply, answer, err);

	if (outcome != ASKED)
		json_set(record, "attempt", jv_number(json_number(*record, "attempt") + 1));
	return outcome < 0 ? refuse(&talk, record, err) : 0;
}
