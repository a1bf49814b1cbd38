#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "ops/check/cases.h"

/* Each stream may have twice the answer's size, and this much more. */
#define SPARE_OUTPUT (64LL << 20)
/* An output that is already wrong may go on for this long, since a crash would tell more. */
#define SPARE_WRONG_OUTPUT (1LL << 20)

/* The program's streams during one case. */
struct streams {
	struct sbx_tap tap;
	struct case_run *run;
	struct case_reader input, answer;
	struct comparison comparison;
	int copy; /* the output for the checker, or -1 if there is none */
	long long answer_size, sizes[2];
	bool cut_off;
};

static void
streams_release(struct streams *streams)
{
	case_reader_release(&streams->input);
	case_reader_release(&streams->answer);
	compare_release(&streams->comparison);
	fd_close(&streams->copy);
}

static ssize_t
read_input(struct sbx_tap *tap, struct buf *into)
{
	return case_read(&((struct streams *)tap)->input, into);
}

static int
take_output(struct sbx_tap *tap, int stream, const char *bytes, size_t len, struct error *err)
{
	struct streams *streams = (struct streams *)tap;
	struct buf *start = &streams->run->output;
	bool is_wrong = stream == STDOUT_FILENO && streams->comparison.differs;

	if (stream == STDOUT_FILENO) {
		buf_add(start, bytes, MIN(len, CASE_SHOWN + 1 - start->len));
		if (streams->copy < 0)
			compare_add(&streams->comparison, bytes, len);
		else if (write_all(streams->copy, bytes, len) < 0)
			return fail(err, "io_error", "cannot keep the output in TMPDIR: %m");
	}
	streams->sizes[stream - 1] += (long long)len;
	streams->cut_off = streams->sizes[stream - 1] >
	    2 * streams->answer_size + (is_wrong ? SPARE_WRONG_OUTPUT : SPARE_OUTPUT);
	return streams->cut_off ? LISTENED_ENOUGH : 0;
}

static int
open_streams(
    struct streams *streams, const struct test_case *test, bool for_checker, struct error *err)
{
	struct stat answer = { .st_size = (off_t)test->answer.len };

	if (case_open(&test->input, &streams->input, err) < 0 ||
	    case_open(&test->answer, &streams->answer, err) < 0 ||
	    (for_checker && (streams->copy = case_scratch_file(err)) < 0))
		return -1;
	if (streams->answer.fd >= 0 && fstat(streams->answer.fd, &answer) < 0)
		return fail_errno(err, "cannot read '%.800s'", test->answer.path);
	streams->answer_size = answer.st_size;
	streams->tap.input_fd = streams->input.fd;
	streams->comparison.fd = streams->answer.fd;
	streams->comparison.answer = test->answer.bytes;
	streams->comparison.left = test->answer.len;
	return 0;
}

static int
execute(struct check *check, const struct case_rules *rules, const struct test_case *test,
    struct streams *streams, struct error *err)
{
	const struct sbx_exec_flags flags = { .env = check->flags->exec.env,
		.timeout_ms = rules->timeout_ms,
		.max_output = test->hidden ? 0 : check->flags->exec.max_output,
		.tap = &streams->tap };
	JSON_AUTO jv job = jv_copy(rules->job);

	streams->tap.input = test->input.bytes;
	streams->tap.input_len = test->input.len;
	if (sbx_exec(&check->program.box, &job, &flags, err) < 0)
		return -1;
	json_replace(&streams->run->result, jv_copy(json_at(job, "result")));
	streams->run->outcome = streams->tap.outcome;
	return check_require_program(check, &check->program, streams->run->result, err);
}

/* Returns 1 if the output is right, 0 if it is wrong, or -1. */
static int
judge_output(struct checker *checker, const struct test_case *test, struct streams *streams,
    struct error *err)
{
	struct buf *finding = &streams->run->finding;

	if (streams->cut_off) {
		buf_format(finding, "It printed too much on %s, and was stopped.",
		    streams->sizes[0] > streams->sizes[1] ? "stdout" : "stderr");
		if (!streams->comparison.differs)
			return 0;
		buf_add_string(finding, " ");
	}
	if (streams->copy >= 0)
		return checker_accepts(checker, test, streams->copy, finding, err);
	if (compare_end(&streams->comparison) < 0)
		return fail_errno(err, "cannot read '%.800s'", test->answer.path);
	if (!streams->comparison.differs)
		return 1;
	buf_add_string(finding, "The first difference is at ");
	compare_describe(&streams->comparison, finding);
	return 0;
}

static enum case_status
status_of(const struct sbx_outcome *outcome)
{
	if (outcome->status == SBX_TIMEOUT || outcome->status == SBX_OUT_OF_MEMORY)
		return outcome->status == SBX_TIMEOUT ? CASE_TIMEOUT : CASE_OUT_OF_MEMORY;
	return outcome->exit_code ? CASE_CRASHED : CASE_PASSED;
}

int
case_run(struct case_box *box, struct checker *checker, const struct case_rules *rules,
    const struct test_case *test, struct case_run *run, struct error *err)
{
	__attribute__((cleanup(streams_release))) struct streams streams = {
		.tap = { .cpu_ms = rules->cpu_ms, .read_input = read_input, .listen = take_output },
		.run = run,
		.input.fd = -1,
		.answer.fd = -1,
		.comparison.rule = rules->compare,
		.copy = -1
	};

	if (open_streams(&streams, test, box->check->flags->checker, err) < 0 ||
	    case_box_prepare(box, test->hidden, rules->timeout_ms, err) < 0 ||
	    execute(box->check, rules, test, &streams, err) < 0)
		return -1;
	box->state = run->outcome.left_nothing ? BOX_AS_NEW : BOX_USED;
	run->status = status_of(&run->outcome);
	if (run->status != CASE_PASSED && !streams.cut_off)
		return 0;

	int right = judge_output(checker, test, &streams, err);

	run->status = right > 0 ? CASE_PASSED : CASE_WRONG_ANSWER;
	/* It was we who killed it, and not a timeout. */
	if (streams.cut_off && run->outcome.status == SBX_TIMEOUT) {
		json_set(&run->result, "status", json_text("signaled"));
		json_set(&run->result, "exit_code", json_count(128 + SIGKILL));
	}
	return right < 0 ? -1 : 0;
}

void
case_run_release(struct case_run *run)
{
	json_release(&run->result);
	buf_release(&run->output);
	buf_release(&run->finding);
}
