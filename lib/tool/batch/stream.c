/* Each record is sent with its id in "sbx_each_id", which matches the answer to the record. */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"
#include "record/input.h"
#include "record/record.h"
#include "tool/batch/each.h"
#include "tool/batch/halt.h"
#include "tool/batch/progress.h"
#include "tool/tool.h"

#define ID_KEY "sbx_each_id"

static const struct stream_steps *steps;
static jv sent;           /* for each id, true until its answer comes, then {status, record} */
static int outgoing = -1; /* the command's stdin, whose position we share */
static struct input answers = { .fd = -1 };
static pid_t child = -1; /* 0 once it has ended */
static int child_status;
static long long awaited;

static int
spool_input(void)
{
	FD_AUTO int spool = memfd_create("input", MFD_CLOEXEC);
	BUF_AUTO struct buf bytes = { 0 };

	if (spool < 0 || read_all(STDIN_FILENO, SIZE_MAX / 2, &bytes) < 0 ||
	    write_all(spool, bytes.data, bytes.len) < 0 || dup2(spool, STDIN_FILENO) < 0)
		return -1;
	return (int)lseek(STDIN_FILENO, 0, SEEK_SET);
}

/* Errors in the input are ignored here, and reported when the input is read again. */
static int
choose_records(void)
{
	INPUT_AUTO struct input input = { .fd = STDIN_FILENO };
	JSON_AUTO jv record = jv_null();
	struct error ignored;
	char id[ID_SIZE];

	while (input_next(&input, &record, &ignored) > 0) {
		if (!tool_can_work_on(record) || !steps->wanted(record, id))
			continue;
		json_set(&record, ID_KEY, json_text(id));
		json_set(&sent, id, jv_true());
		awaited++;
		if (json_write_line(outgoing, record) < 0)
			return -1;
	}
	return lseek(STDIN_FILENO, 0, SEEK_SET) < 0 ? -1 : (int)lseek(outgoing, 0, SEEK_SET);
}

int
stream_start(const struct stream_steps *given, struct error *err)
{
	steps = given;
	if (spool_input() < 0 || (outgoing = memfd_create("records", MFD_CLOEXEC)) < 0 ||
	    choose_records() < 0)
		return fail_errno(err, "cannot take in the input");
	return 0;
}

static int
start_command(struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail(err, "io_error", "cannot make a pipe: %m");

	FD_AUTO int out = ends[1];

	fd_close(&answers.fd);
	answers.fd = ends[0];
	return (child = child_start(NULL, outgoing, out, err)) < 0 ? -1 : 0;
}

/* Cuts the command's input off after the record that it is reading now. */
static void
end_input_early(void)
{
	off_t end = lseek(outgoing, 0, SEEK_CUR);
	char last = '\n';

	while (end > 0 && pread(outgoing, &last, 1, end - 1) == 1 && last != '\n')
		end++;
	if (last == '\n' && ftruncate(outgoing, end) < 0)
		kill(child, SIGTERM);
}

static void
take_answer(jv *answer)
{
	AUTO_FREE char *id = xformat("%s", json_string(*answer, ID_KEY));
	int status = json_has(*answer, "error") ? STATUS_FAILED : !record_is_solved(*answer);
	bool going_on = true;

	json_delete(answer, ID_KEY);
	if (json_equal(json_key(sent, id), jv_true())) {
		going_on = steps->answered(id, answer, status);
		json_set(&sent, id,
		    json_object("status", json_count(status), "record", json_take(answer)));
	} else if (!*id && status == STATUS_FAILED) {
		/* The command failed before it read any record, so every record would fail too. */
		halt(json_string(*answer, "error.code"), json_string(*answer, "error.message"));
		going_on = false;
	}
	if (!going_on)
		end_input_early();
}

/* Reads one answer.  Returns false once the command has ended. */
static bool
read_answer(void)
{
	JSON_AUTO jv answer = jv_null();
	struct error failure;
	int got = child > 0 ? input_next(&answers, &answer, &failure) : 0;

	if (got > 0 && json_is(answer, JSON_OBJECT))
		take_answer(&answer);
	if (got < 0) {
		AUTO_FREE char *why = xformat("'%s' printed something else than records: %s",
		    tool_operands.at[0], failure.message);

		halt("command_failed", why);
		kill(child, SIGTERM);
	}
	if (got <= 0 && child > 0) {
		bool killed;

		fd_close(&answers.fd);
		child_status = child_wait(child, &killed);
		child = 0;
	}
	return got > 0;
}

bool
stream_has(const char *id)
{
	return json_has(json_key(sent, id), "");
}

int
stream_await(const char *id, jv *record, struct error *err)
{
	if (child < 0 && start_command(err) < 0)
		return -1;
	while (!json_is(json_key(sent, id), JSON_OBJECT) && read_answer())
		;

	JSON_AUTO jv answer = jv_copy(json_key(sent, id));

	json_delete(&sent, id);
	awaited--;
	/* After the last answer, let the command end by itself. */
	while (!awaited && read_answer())
		;
	if (json_has(answer, "record")) {
		json_replace(record, jv_copy(json_at(answer, "record")));
		return (int)json_number(answer, "status");
	}
	if (halt_refuses(record))
		return STATUS_FAILED;
	return fail_for_now(err, "command_failed",
	    "'%s' ended with status %d and gave no answer to this record", tool_operands.at[0],
	    child_status);
}
