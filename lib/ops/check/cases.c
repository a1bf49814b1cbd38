#include "ops/check/cases.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/interrupt.h"
#include "base/units.h"

#define DEFAULT_TIMEOUT_MS 10000
/* On a busy machine, a program that keeps to --cpu takes several times as long by the clock. */
#define TIMEOUT_PER_CPU 5
#define LONGEST_TIMEOUT_MS (366 * 86400000LL)

struct score {
	enum case_status status;
	struct sbx_outcome outcome;
};

struct contest {
	struct check *check;
	struct cases cases;
	struct case_rules rules;
	struct case_box box;
	struct checker checker;
	struct score *scores;
	size_t total[2], failed[2], ran; /* The index is 1 for hidden cases. */
	jv shown;                        /* the result of the visible case that stands for all */
	struct buf first_failure;
};

static void
contest_release(struct contest *contest)
{
	check_box_close(&contest->checker.box);
	case_box_release(&contest->box);
	cases_release(&contest->cases);
	json_release(&contest->rules.job);
	json_release(&contest->shown);
	buf_release(&contest->first_failure);
	free(contest->scores);
}

static int
gather_visible(struct check *check, struct cases *cases, struct error *err)
{
	const struct check_flags *flags = check->flags;
	jv record = *check->record;

	if (flags->cases)
		return cases_add_directory(cases, flags->cases, false, &flags->hidden, err);
	if (json_has(record, "exec.stdin"))
		return fail(err, "invalid_record",
		    "each of 'exec.cases' has its own 'stdin', so 'exec.stdin' cannot go with them");
	return cases_add_listed(cases, json_at(record, "exec.cases"), err);
}

static int
gather(struct check *check, struct cases *cases, struct error *err)
{
	const struct strvec *hidden = &check->flags->hidden_cases;

	cases->has_checker = check->flags->checker;
	if (check->kind == CHECK_CASES && gather_visible(check, cases, err) < 0)
		return -1;
	for (size_t i = 0; i < hidden->count; i++)
		if (cases_add_directory(cases, hidden->at[i], true, NULL, err) < 0)
			return -1;
	return cases->count
	    ? 0
	    : fail(err, "invalid_record", "'exec.cases' is empty, so every program would pass");
}

static int
read_compare(const char *flag, jv field, struct compare_rule *rule, struct error *err)
{
	AUTO_FREE char *text = json_is(field, JSON_NUMBER)
	    ? xformat("%.17g", json_number(field, ""))
	    : xformat("%s", json_string(field, ""));

	if ((!flag && !json_has(field, "")) || compare_parse_rule(flag ? flag : text, rule) == 0)
		return 0;
	return fail(err, flag ? "usage" : "invalid_record",
	    "%s needs tokens, exact, or a tolerance such as 1e-6, not '%.100s'",
	    flag ? "--compare" : "'exec.compare'", flag ? flag : text);
}

static int
read_rules(const struct check *check, struct case_rules *rules, struct error *err)
{
	const struct check_flags *flags = check->flags;
	jv record = *check->record, cpu = json_at(record, "exec.cpu");

	rules->cpu_ms = flags->cpu_ms   ? flags->cpu_ms
	    : json_is(cpu, JSON_NUMBER) ? duration_ms(json_number(cpu, ""))
	    : json_is(cpu, JSON_STRING) ? parse_duration_ms(json_string(cpu, ""))
	                                : 0;
	if (rules->cpu_ms < 0)
		return fail(err, "invalid_record",
		    "'exec.cpu' must be seconds above zero, or a duration such as \"500ms\"");

	long long usual = MAX(DEFAULT_TIMEOUT_MS, TIMEOUT_PER_CPU * rules->cpu_ms);

	rules->timeout_ms = flags->exec.timeout_ms
	    ? flags->exec.timeout_ms
	    : record_timeout_ms(record, MIN(usual, LONGEST_TIMEOUT_MS));
	return read_compare(flags->compare, json_at(record, "exec.compare"), &rules->compare, err);
}

int
check_validate_cases(const struct check_flags *flags, struct error *err)
{
	JSON_AUTO jv record = jv_object();
	struct check check = { flags, &record, flags->cases ? CHECK_CASES : CHECK_NONE };
	CASES_AUTO struct cases cases = { 0 };
	struct case_rules rules;

	if (read_rules(&check, &rules, err) < 0)
		return -1;
	return flags->cases || flags->hidden_cases.count ? gather(&check, &cases, err) : 0;
}

/* The job leaves out the rest of the record, which may be large, and would slow down every case. */
static jv
make_job(const struct check *check, jv command)
{
	JSON_AUTO jv whole = check_job(check, command);
	jv exec = jv_copy(json_at(whole, "exec"));
	/* Unbuffered, each line of output would cost Python a system call, which counts as CPU
	 * time. */
	jv env = json_object("PYTHONUNBUFFERED", json_text(""));

	json_merge(&env, json_at(exec, "env"));
	json_set(&exec, "env", env);
	if (check->kind == CHECK_CASES)
		json_set(&exec, "cwd", jv_copy(json_at(*check->record, "exec.cwd")));
	return json_object("exec", exec);
}

static int
run_one(struct contest *contest, size_t index, struct error *err)
{
	const struct test_case *test = &contest->cases.at[index];
	CASE_RUN_AUTO struct case_run run = { .result = jv_null() };

	if (case_run(&contest->box, &contest->checker, &contest->rules, test, &run, err) < 0)
		return -1;
	contest->scores[index] = (struct score){ run.status, run.outcome };
	if (!test->hidden && !contest->failed[0]) {
		json_replace(&contest->shown, jv_copy(run.result));
		if (run.status != CASE_PASSED)
			case_describe(
			    &contest->first_failure, &contest->rules, test, index + 1, &run);
	}
	contest->failed[test->hidden] += run.status != CASE_PASSED;
	contest->ran++;
	return 0;
}

static int
run_all(struct contest *contest, bool hidden, struct error *err)
{
	for (size_t i = 0; i < contest->cases.count; i++) {
		if (contest->check->flags->fail_fast && contest->failed[0] + contest->failed[1])
			break;
		if (contest->cases.at[i].hidden == hidden &&
		    (run_one(contest, i, err) < 0 || interrupt_pending()))
			return -1;
	}
	return 0;
}

static void
add_usage(jv *object, const struct sbx_outcome *outcome)
{
	json_set(object, "cpu_ms", outcome->has_cpu ? json_count(outcome->cpu_ms) : jv_null());
	json_set(object, "peak_bytes",
	    outcome->peak_bytes ? json_count(outcome->peak_bytes) : jv_null());
}

static void
add_scores(const struct contest *contest, jv *result)
{
	static const char *const names[] = { [CASE_SKIPPED] = "skipped",
		[CASE_PASSED] = "passed",
		[CASE_WRONG_ANSWER] = "wrong_answer",
		[CASE_TIMEOUT] = "timeout",
		[CASE_OUT_OF_MEMORY] = "out_of_memory",
		[CASE_CRASHED] = "crashed" };
	struct sbx_outcome most = { 0 };
	jv items = jv_array();

	for (size_t i = 0; i < contest->cases.count; i++) {
		const struct test_case *test = &contest->cases.at[i];
		const struct score *score = &contest->scores[i];
		jv item = json_object("name", json_text(test->name), "status",
		    json_text(names[score->status]), "hidden",
		    test->hidden ? jv_true() : jv_null());

		add_usage(&item, &score->outcome);
		json_push(&items, item);
		most.has_cpu |= score->outcome.has_cpu;
		most.cpu_ms = MAX(most.cpu_ms, score->outcome.cpu_ms);
		most.peak_bytes = MAX(most.peak_bytes, score->outcome.peak_bytes);
	}
	add_usage(result, &most);
	json_set(result, "cases", items);
}

static void
add_counts(const struct contest *contest, struct buf *summary)
{
	for (int hidden = 0; hidden < 2; hidden++) {
		size_t total = contest->total[hidden], failed = contest->failed[hidden];
		const char *noun = hidden ? "hidden cases" : "cases";
		bool stopped = contest->ran < contest->cases.count;

		if (!total || (stopped && hidden && contest->failed[0]))
			continue;
		buf_add_string(summary, summary->len ? "; " : "");
		if (failed)
			buf_format(summary, "%zu of %zu %s failed%s", failed, total, noun,
			    stopped ? ", and then the run stopped" : "");
		else
			buf_format(summary, "all %zu %s passed", total, noun);
	}
}

/* Without a visible case, the result is that of the check's visible part, or else an empty one. */
static jv
visible_result(const struct contest *contest)
{
	jv earlier = json_at(*contest->check->record, "result");

	if (json_has(contest->shown, "") || json_has(earlier, ""))
		return jv_copy(json_has(contest->shown, "") ? contest->shown : earlier);
	return json_object("status", json_text("exited"), "exit_code", json_count(0), "stdout",
	    json_text(""), "stderr", json_text(""));
}

static void
conclude(const struct contest *contest)
{
	bool passed = !contest->failed[0] && !contest->failed[1];
	BUF_AUTO struct buf summary = { 0 };
	jv result = visible_result(contest);

	if (!passed && json_number(result, "exit_code") == 0)
		json_set(&result, "exit_code", json_count(1));
	add_scores(contest, &result);
	add_counts(contest, &summary);
	buf_add_string(&summary, buf_string(&contest->first_failure));
	check_conclude(contest->check, result, passed, true, summary.data);
}

int
check_cases(struct check *check, struct error *err)
{
	__attribute__((cleanup(contest_release))) struct contest contest = { check,
		.rules.job = jv_null(), .box = { check, .build = -1 }, .checker = { check },
		.shown = jv_null() };
	JSON_AUTO jv command = jv_null();

	if (read_rules(check, &contest.rules, err) < 0 || gather(check, &contest.cases, err) < 0)
		return -1;
	contest.scores = xrealloc(NULL, contest.cases.count * sizeof *contest.scores);
	for (size_t i = 0; i < contest.cases.count; i++) {
		contest.scores[i] = (struct score){ CASE_SKIPPED };
		contest.total[contest.cases.at[i].hidden]++;
	}
	/* Otherwise each case's buffers go back to the kernel, and the next case faults them in. */
	mallopt(M_TOP_PAD, 1 << 20);
	contest.box.serves_many = contest.cases.count > 1;

	int built = case_box_build(&contest.box, &command, err);

	if (built != 0)
		return built < 0 ? -1 : 0;
	contest.rules.job = make_job(check, command);
	if (run_all(&contest, false, err) < 0 || run_all(&contest, true, err) < 0)
		return -1;
	conclude(&contest);
	return 0;
}
