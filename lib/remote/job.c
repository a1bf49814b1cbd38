#include "remote/job.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "remote/guest.h"

#define INLINE_INPUT (32 << 10) /* Linux limits one argument to 128 KiB. */
#define INLINE_PROGRAM (96 << 10)
#define MAX_WAITING 4
#define SLOWEST_BYTES_PER_MS 20

struct remote_command
job_new(struct cloud *cloud, jv machine, const struct sbx_command *command)
{
	struct remote_command job = { cloud, machine, command };

	random_token(job.token);
	return job;
}

static char *
id_of(const struct remote_command *job)
{
	return xformat("%s-%d", job->token, job->tries);
}

/* Returns how many more bytes to fetch for now.  The tail can be found only after the end. */
static long long
room(const struct remote_command *job, const struct job_stream *stream)
{
	if (job->ended)
		return stream->size - stream->at;
	return job->command->keep ? MAX(0, job->command->keep - stream->at) : LLONG_MAX;
}

static void
take(struct remote_command *job, struct job_stream *stream, const char *bytes, size_t len)
{
	len = MIN((long long)len, room(job, stream));
	buf_add(&stream->bytes, bytes, len);
	stream->at += (long long)len;
	stream->taken += (long long)len;
}

bool
job_is_done(const struct remote_command *job)
{
	return job->ended && room(job, &job->streams[0]) <= 0 && room(job, &job->streams[1]) <= 0;
}

static int
send_input(struct remote_command *job, struct error *err)
{
	const struct buf piece = { job->input.data, MIN(job->input.len, JOB_PIECE) };
	AUTO_FREE char *number = xformat("%lld.%zu", job->fed,
	    job->cloud->provider->text_only ? (piece.len + 2) / 3 * 4 : piece.len);

	job->needs_cleanup = true;
	if (guest_upload(job->cloud, job->machine, job->token, number, &piece,
	        job->cloud->provider->text_only, err) < 0)
		return -1;
	buf_drop_front(&job->input, piece.len);
	job->fed++;
	job->bytes_fed += (long long)piece.len;
	return 0;
}

static int
fetch_piece(struct remote_command *job, int index, struct error *err)
{
	struct job_stream *stream = &job->streams[index];
	size_t from = stream->at % JOB_PIECE;
	AUTO_FREE char *id = id_of(job);
	BUF_AUTO struct buf piece = { 0 };

	job->needs_cleanup = true;
	if (guest_download(
	        job->cloud, job->machine, id, index + 1, stream->at / JOB_PIECE, &piece, err) < 0)
		return -1;
	if (piece.len <= from)
		return fail(
		    err, "io_error", "part of the command's output has vanished from the sandbox");
	take(job, stream, piece.data + from, piece.len - from);
	return 0;
}

static int
note_ending(struct remote_command *job, const struct guest_answer *answer, struct error *err)
{
	static const char *const names[] = {
		[SBX_EXITED] = "exited", [SBX_SIGNALED] = "signaled", [SBX_TIMEOUT] = "timeout"
	};

	job->ended = true;
	job->outcome.exit_code = answer->code;
	job->outcome.has_cpu = answer->cpu_ms >= 0;
	job->outcome.cpu_ms = answer->cpu_ms;
	for (job->outcome.status = 0; job->outcome.status < COUNT(names); job->outcome.status++)
		if (strcmp(answer->state, names[job->outcome.status]) == 0)
			return 0;
	job->outcome.status = SBX_SIGNALED;
	job->needs_cleanup = true;
	if (strcmp(answer->state, "full") == 0)
		return fail(err, "disk_full",
		    "the command's output could not be kept in the sandbox's /tmp; free some space there");
	if (strcmp(answer->state, "unfit") == 0)
		return fail(err, "unsupported",
		    "the sandbox's image needs setsid, base64, split and mkfifo; choose another --image");
	if (strcmp(answer->state, "lost") == 0)
		return fail(err, "io_error",
		    "part of the input vanished from the sandbox's /tmp, so the command was killed");
	return job->cancelled
	    ? 0
	    : fail(err, "io_error",
	          "the command ran, but removed /tmp/.sbx-jobs, where its outcome was kept");
}

static int
take_answer(
    struct remote_command *job, bool searched, const struct guest_answer *answer, struct error *err)
{
	bool was_over = job->ended;
	long long fetched = 0;

	/*
	 * The command never started, and find has made sure that it never will, so start it again.
	 * After a long time that is unsafe, because the traces of a start may have been removed.
	 */
	if (searched && strcmp(answer->state, "absent") == 0 && !job->cancelled &&
	    now_ms() - job->since < 10 * io_timeout_ms()) {
		job->stage = JOB_NEW;
		return ++job->tries < MAX_FAILURES
		    ? 0
		    : fail(err, "provider_error", "%s never started the command", job->cloud->name);
	}
	if (job->stage != JOB_STARTED && !job->fed)
		buf_drop_front(&job->input, job->inlined);
	job->stage = JOB_STARTED;
	job->waiting = answer->waiting;
	for (int i = 0; i < 2; i++) {
		struct job_stream *stream = &job->streams[i];

		fetched += (long long)answer->bytes[i].len;
		take(job, stream, answer->bytes[i].data, answer->bytes[i].len);
		stream->size = was_over ? stream->size : MAX(answer->sizes[i], stream->at);
	}
	if (was_over)
		return fetched ? 0
		               : fail(err, "io_error",
		                     "part of the command's output has vanished from the sandbox");
	return strcmp(answer->state, "running") == 0 ? 0 : note_ending(job, answer, err);
}

static long long
wait_for(const struct remote_command *job)
{
	if (job->stage == JOB_UNSURE && !job->cancelled)
		return 0;
	/* While the input is open, poll more often, because more may arrive at any time. */
	return job->closed || job->cancelled || job->input.len ? job->cloud->max_wait_ms
	                                                       : MIN(job->cloud->max_wait_ms, 500);
}

static char *
poll_arguments(const struct remote_command *job, bool has_input)
{
	struct buf text = { 0 };

	buf_format(&text, "%lld %d %d %lld %d", wait_for(job) / 10, !job->command->keep, has_input,
	    job->fed,
	    job->closed && job->input.len == (job->stage == JOB_STARTED ? 0 : job->inlined));
	for (int i = 0; i < 2; i++) {
		const struct job_stream *stream = &job->streams[i];

		buf_format(&text, " %s %lld %lld", guest_piece(stream->at / JOB_PIECE).name,
		    stream->at % JOB_PIECE, MIN(room(job, stream), job->cloud->max_output));
	}
	return text.data;
}

/* Builds the last two arguments of a start.  A program that is too large is uploaded first. */
static int
prepare_start(struct remote_command *job, struct buf *program, struct buf *input, struct error *err)
{
	if (guest_program(job->cloud, job->command, job->is_transfer, program, err) < 0)
		return -1;
	if (program->len > INLINE_PROGRAM) {
		if (guest_upload(
		        job->cloud, job->machine, job->token, "program", program, false, err) < 0)
			return -1;
		buf_resize(program, 0);
	}
	job->inlined = job->fed ? 0 : job->input.len;
	base64_encode(input, job->input.data, job->inlined);
	job->since = now_ms();
	return 0;
}

static int
call_guest(
    struct remote_command *job, bool has_input, struct guest_answer *answer, struct error *err)
{
	BUF_AUTO struct buf program = { 0 }, input = { 0 };
	bool starting = job->stage == JOB_NEW;

	if (starting && prepare_start(job, &program, &input, err) < 0)
		return -1;

	AUTO_FREE char *id = id_of(job), *arguments = poll_arguments(job, has_input);
	const char *verb = starting         ? "start"
	    : job->cancelled && !job->ended ? "cancel"
	    : job->stage == JOB_UNSURE      ? "find"
	                                    : "poll";
	const char *words[] = { id, verb, arguments, buf_string(&program), buf_string(&input),
		NULL };
	int status = guest_call(job->cloud, job->machine, words, wait_for(job), answer, err);

	if (starting && (status == 0 || job->cloud->last.unsure))
		job->stage = JOB_UNSURE;
	return status;
}

/* A start that may have arrived is not sent again until `find` has shown that it did not. */
static int
poll_guest(struct remote_command *job, bool has_input, struct error *err)
{
	for (int failures = 1;; failures++) {
		GUEST_ANSWER_AUTO struct guest_answer answer = { 0 };
		long long start = now_ms(), wait = wait_for(job);
		bool searching = job->stage == JOB_UNSURE;

		if (call_guest(job, has_input, &answer, err) == 0) {
			if (strcmp(answer.state, "running") == 0 &&
			    start > job->since + job->command->timeout_ms + io_timeout_ms())
				return fail(err, "sandbox_unresponsive",
				    "the sandbox '%s:%s' did not end the command at its timeout",
				    job->cloud->name, json_string(job->machine, "id"));
			return take_answer(job, searching, &answer, err);
		}
		if (error_is(err, "interrupted"))
			return -1;
		if (!job->cloud->last.unsure || failures > 1)
			check_gone(job->cloud, job->machine, err);
		if (!job->cloud->last.unsure || !err->retryable || failures == MAX_FAILURES)
			return -1;
		job->cloud->max_output =
		    answer.cut ? MAX(job->cloud->max_output / 2, 4096) : job->cloud->max_output;
		if (now_ms() - start > 400 && wait > 400)
			job->cloud->max_wait_ms = MIN(wait, now_ms() - start) / 2;
		else if (api_back_off(job->cloud, failures, err) < 0)
			return -1;
	}
}

static int
advance(struct remote_command *job, struct error *err)
{
	bool started = job->stage == JOB_STARTED, sent = false;
	long long keep = job->command->keep;

	for (int i = 0; i < 2; i++) {
		struct job_stream *stream = &job->streams[i];

		if (job->ended && keep && stream->at >= keep && stream->at < stream->size - keep) {
			job->outcome.skipped[i] = stream->size - keep - stream->at;
			stream->at = stream->size - keep;
			job->needs_cleanup = true;
		}
		if (MIN(room(job, stream), stream->size - stream->at) > job->cloud->max_output)
			return fetch_piece(job, i, err);
	}
	if (!job->ended && !job->cancelled && job->waiting < MAX_WAITING &&
	    (started ? job->input.len > 0
	             : job->stage == JOB_NEW && job->input.len > INLINE_INPUT && !job->fed)) {
		if (send_input(job, err) < 0)
			return -1;
		sent = true;
	}
	return poll_guest(job,
	    !job->cancelled &&
	        ((started && job->input.len) || (sent && (!job->closed || job->input.len))),
	    err);
}

/*
 * Apart from the command's own timeout, the time allowed grows with the bytes moved.  So a guest
 * cannot hold us up by sending them very slowly.
 */
int
job_step(struct remote_command *job, struct error *err)
{
	long long start = now_ms();
	int status = advance(job, err);
	long long moved =
	    job->bytes_fed + job->streams[0].taken + (job->is_transfer ? 0 : job->streams[1].taken);

	job->waited_ms += now_ms() - start;
	if (status == 0 && !job_is_done(job) &&
	    job->waited_ms > (job->is_transfer ? 0 : job->command->timeout_ms) +
	            10 * io_timeout_ms() + moved / SLOWEST_BYTES_PER_MS)
		return fail(err, "sandbox_unresponsive", "the transfer stalled inside the sandbox");
	return status;
}

void
job_cancel(struct remote_command *job)
{
	job->cloud->cancel_fd = -1;
	job->cancelled = job->needs_cleanup = true;
	if (job->stage == JOB_NEW) {
		job->ended = true;
		job->outcome.status = SBX_SIGNALED;
	}
}

void
job_release(struct remote_command *job)
{
	int cancel_fd = job->cloud->cancel_fd;
	struct error err = { 0 };

	if (!job->ended && (job->stage != JOB_NEW || job->needs_cleanup)) {
		job_cancel(job);
		job->cloud->max_wait_ms = MIN(job->cloud->max_wait_ms, io_timeout_ms());
		if (!job->ended && poll_guest(job, false, &err) < 0 &&
		    !error_is(&err, "sandbox_not_found"))
			say("warning: the command may run on until its timeout: %s", err.message);
	}
	if (job->needs_cleanup && !*err.code) {
		AUTO_FREE char *id = id_of(job);

		job->cloud->cancel_fd = -1;
		guest_call(job->cloud, job->machine, (const char *[]){ id, "forget", NULL }, 0,
		    NULL, &err);
	}
	job->cloud->cancel_fd = cancel_fd;
	buf_release(&job->input);
	buf_release(&job->streams[0].bytes);
	buf_release(&job->streams[1].bytes);
}
