/* Runs a command as a job (job.h), and passes on its input and output as they arrive. */
#include <errno.h>
#include <poll.h>

#include "remote/job.h"

/* Waits briefly for input, so that a short input can be sent with the start of the job. */
static int
gather_input(struct remote_command *job, struct error *err)
{
	struct pollfd source = { job->command->input_fd, POLLIN, 0 };
	long long deadline = now_ms() + 200;

	job->closed |= source.fd < 0;
	while (!job->closed && job->input.len < JOB_PIECE && now_ms() < deadline &&
	    poll(&source, 1, 20) > 0) {
		ssize_t got = read_some(source.fd, &job->input);

		if (got < 0 && errno != EAGAIN)
			return fail_errno(err, "cannot read the command's input");
		job->closed = got == 0;
	}
	return 0;
}

static int
pass_output(struct remote_command *job, struct error *err)
{
	const struct sbx_command *command = job->command;

	for (int i = 0; i < 2; i++) {
		struct buf *bytes = &job->streams[i].bytes;

		if (bytes->len &&
		    command->listen(command->listener, i + 1, bytes->data, bytes->len, err) < 0)
			return -1;
		buf_resize(bytes, 0);
	}
	return 0;
}

static int
follow(struct remote_command *job, struct error *err)
{
	while (!job_is_done(job)) {
		if (is_cancelled(job->cloud))
			job_cancel(job);
		else if (gather_input(job, err) < 0 ||
		    (job_step(job, err) < 0 && !error_is(err, "interrupted")) ||
		    pass_output(job, err) < 0)
			return -1;
	}
	return 0;
}

int
remote_exec(struct cloud *cloud, const char *name, const struct sbx_command *command,
    struct sbx_outcome *outcome, struct error *err)
{
	JSON_AUTO jv machine = jv_null();

	if (machine_find(cloud, name, true, &machine, err) < 0)
		return -1;

	JOB_AUTO struct remote_command job = job_new(cloud, machine, command);
	int cancel_fd = cloud->cancel_fd, status = follow(&job, err);

	cloud->cancel_fd = cancel_fd;
	*outcome = job.outcome;
	return status < 0 ? -1 : job.cancelled ? fail(err, "interrupted", "the tool gave up") : 0;
}
