/* The init's event loop.  A job is one request, from its fork until nothing writes to its pipes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "local/init/init.h"

#define MAX_JOBS 256
#define YEAR_MS (366 * 86400000LL)
/* How long the reply waits for killed processes that are slow to die. */
#define KILL_TIMEOUT_MS 3000

struct guest_request {
	pid_t pid; /* 0 once it has ended */
	int reply; /* -1 once the tool has gone */
	int outputs[2];
	rlim_t tag;
	int status;
	bool writes;  /* It is a put, which needs time to remove its temporary file. */
	bool killing; /* Its processes are being killed, and the reply waits for that. */
	long long deadline, oom_kills;
};

static const struct init_config *config;
static struct guest_request jobs[MAX_JOBS];
static int job_count;

static long long
count_oom_kills(void)
{
	char events[512];
	ssize_t len =
	    config->has_cgroup ? pread(INIT_CGROUP_EVENTS, events, sizeof events - 1, 0) : 0;

	events[len > 0 ? len : 0] = '\0';

	const char *line = strstr(events, "\noom_kill ");

	return line ? strtoll(line + 10, NULL, 10) : 0;
}

static bool
is_only_draining(const struct guest_request *job)
{
	return !job->pid && !job->killing && job->reply < 0;
}

static void
forget(int index)
{
	fd_close(&jobs[index].outputs[0]);
	fd_close(&jobs[index].outputs[1]);
	memmove(jobs + index, jobs + index + 1, (--job_count - index) * sizeof *jobs);
}

/* When the table is full, the init stops draining the oldest background job. */
static bool
make_room(void)
{
	for (int i = 0; i < job_count && job_count == MAX_JOBS; i++)
		if (is_only_draining(&jobs[i]))
			forget(i);
	return job_count < MAX_JOBS;
}

static int
check_request(const struct wire_message *request, struct error *err)
{
	const struct wire_header *header = &request->header;
	bool well_formed;

	if (header->kind == WIRE_EXEC)
		well_formed = request->fd_count == EXEC_REQUEST_FDS && header->value > 0 &&
		    header->value <= YEAR_MS;
	else if (header->kind >= WIRE_PUT && header->kind <= WIRE_REMOVE)
		well_formed = request->fd_count == FILE_REQUEST_FDS;
	else
		return wire_unsupported(err);
	return well_formed
	    ? 0
	    : fail(err, "protocol_error", "the request has the wrong descriptors or timeout");
}

static int
start_job(struct wire_message *request, struct error *err)
{
	bool command = request->header.kind == WIRE_EXEC;

	if (check_request(request, err) < 0)
		return -1;
	if (!make_room())
		return fail_for_now(
		    err, "sandbox_busy", "the sandbox is serving %d requests already", MAX_JOBS);

	struct guest_request job = { .outputs = { -1, -1 },
		.tag = tag_next(),
		.writes = request->header.kind == WIRE_PUT,
		.deadline = now_ms() + (command ? request->header.value : YEAR_MS),
		.oom_kills = count_oom_kills() };

	/* With vfork(), a guest could stop the child and so block the init. */
	if ((job.pid = fork()) < 0)
		return fail_for_now(err, "sandbox_busy", "the sandbox cannot start a process: %m");
	if (job.pid == 0) {
		if (tag_set(job.tag) < 0 || setsid() < 0)
			_exit(126);
		if (command)
			run_command(config, request);
		run_file_request(config, request);
	}
	job.reply = fd_take(&request->fds[FD_REPLY]);
	for (int i = 0; command && i < 2; i++) {
		job.outputs[i] = fd_take(&request->fds[FD_STDOUT_READ + i]);
		fcntl(job.outputs[i], F_SETFL, O_NONBLOCK);
	}
	jobs[job_count++] = job;
	return 0;
}

/* Returns false once the keeper has gone. */
static bool
take_request(void)
{
	WIRE_AUTO struct wire_message request = { 0 };
	struct error err = { "protocol_error", "the sandbox cannot read the request", false };
	int got = wire_receive(INIT_KEEPER, &request, NULL);

	if ((got < 0 || (got > 0 && start_job(&request, &err) < 0)) && request.fd_count)
		wire_reply_error(request.fds[FD_REPLY], &err);
	return got != 0;
}

static void
report(const struct guest_request *job, enum wire_ending ending)
{
	siginfo_t child;
	bool alone =
	    waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0 && errno == ECHILD;

	if (job->reply >= 0)
		wire_reply(
		    job->reply, WIRE_ENDED, job->status, ending | (alone ? ENDED_ALONE : 0), NULL);
}

static bool
ran_out_of_memory(const struct guest_request *job)
{
	/* A shell reports its child's SIGKILL as 137. */
	bool killed = WIFSIGNALED(job->status) ? WTERMSIG(job->status) == SIGKILL
	                                       : WEXITSTATUS(job->status) == 128 + SIGKILL;

	return killed && count_oom_kills() > job->oom_kills;
}

static void
reap(int signals)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof info) < 0)
		return;
	/* The loop is bounded, so that a stream of orphans cannot stall the init. */
	for (int round = 0; round < 4096; round++) {
		if ((pid = waitpid(-1, &status, WNOHANG | __WALL)) <= 0)
			return;
		for (struct guest_request *job = jobs; job < jobs + job_count; job++) {
			if (job->pid != pid)
				continue;
			job->pid = 0;
			job->status = status;
			if (!job->killing)
				report(job,
				    ran_out_of_memory(job) ? ENDED_OUT_OF_MEMORY : ENDED_ITSELF);
		}
	}
	kill(getpid(), SIGCHLD);
}

static void
start_killing(struct guest_request *job)
{
	if (!job->pid || job->killing)
		return;
	kill(-job->pid, SIGKILL);
	kill(job->pid, SIGKILL);
	job->killing = true;
	job->deadline = now_ms() + KILL_TIMEOUT_MS;
}

/*
 * A process that forks and exits to dodge a search leaves a zombie, and zombies are reaped only
 * between searches.  So a search that finds nothing proves that nothing is left.
 */
static void
continue_killing(struct guest_request *job)
{
	bool done = tag_kill(job->tag) == 0;

	if (job->deadline && (done || now_ms() >= job->deadline)) {
		report(job, ENDED_BY_TIMEOUT);
		job->deadline = 0;
	}
	if (done) {
		job->killing = false;
		job->pid = 0;
	}
}

/* Without a reader, a background job would die of SIGPIPE at its next line of output. */
static void
drain(int *output)
{
	static char waste[16384];
	ssize_t got = read(*output, waste, sizeof waste);

	if (got == 0 || (got < 0 && errno != EAGAIN))
		fd_close(output);
}

/* A job watches the tool's socket, and once the tool has gone, the command's two output pipes. */
static int
watch(const struct guest_request *job, struct pollfd events[2], int wait_ms)
{
	bool attended = job->reply >= 0;
	int search_ms = job->deadline ? 2 : 100;
	int own_ms = job->killing ? search_ms : job->pid ? ms_until(job->deadline) : -1;

	events[0] = (struct pollfd){ attended ? job->reply : job->outputs[0], POLLIN, 0 };
	events[1] = (struct pollfd){ attended ? -1 : job->outputs[1], POLLIN, 0 };
	return own_ms >= 0 && (wait_ms < 0 || own_ms < wait_ms) ? own_ms : wait_ms;
}

static void
advance(struct guest_request *job, const struct pollfd events[2])
{
	if (job->reply >= 0 && events[0].revents) {
		fd_close(&job->reply);
		if (job->writes)
			job->deadline = now_ms() + KILL_TIMEOUT_MS;
		else
			start_killing(job);
	} else if (job->reply < 0) {
		for (int i = 0; i < 2; i++)
			if (events[i].revents)
				drain(&job->outputs[i]);
	}
	if (now_ms() >= job->deadline)
		start_killing(job);
	if (job->killing)
		continue_killing(job);
}

int
jobs_serve(const struct init_config *given)
{
	static struct pollfd events[2 + 2 * MAX_JOBS];
	sigset_t children;

	config = given;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);

	FD_AUTO int signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);

	events[0] = (struct pollfd){ INIT_KEEPER, POLLIN, 0 };
	events[1] = (struct pollfd){ signals, POLLIN, 0 };
	while (signals >= 0) {
		int wait_ms = -1;

		for (int i = 0; i < job_count; i++)
			wait_ms = watch(&jobs[i], &events[2 + 2 * i], wait_ms);
		if (poll(events, 2 + 2 * job_count, wait_ms) < 0 && errno != EINTR)
			break;
		if (events[1].revents)
			reap(signals);
		for (int i = job_count - 1; i >= 0; i--) {
			advance(&jobs[i], &events[2 + 2 * i]);
			if (is_only_draining(&jobs[i]) && jobs[i].outputs[0] < 0 &&
			    jobs[i].outputs[1] < 0)
				forget(i);
		}
		if (events[0].revents && !take_request())
			return 0;
	}
	return -1;
}
