#include "mcp/calls.h"

#include <stdlib.h>
#include <stdnoreturn.h>
#include <unistd.h>

#include "mcp/tools.h"
#include "record/record.h"

#define QUEUE_LIMIT 256
#define QUEUE_BYTES_LIMIT (64 << 20)

#define LOST_NOTICE                                                                                \
	"[The sandbox ended unexpectedly. Its files, processes and Python variables are gone. "    \
	"A new sandbox takes its place, so create again what you need.]\n"

struct mcp_call {
	struct mcp_call *next;
	struct mcp_request request;
	const struct mcp_tool *tool;
	size_t size;
	struct mcp_helper helper;
	unsigned generation; /* of the sandbox in which it runs */
	bool settled;        /* it has had its reply, or is to get none */
};

static void
call_free(struct mcp_call *call)
{
	mcp_helper_reap(&call->helper);
	mcp_request_release(&call->request);
	free(call);
}

/* A call that is settled keeps its place until its helper has ended. */
static void
sweep(struct mcp_calls *calls)
{
	for (struct mcp_call **link = &calls->first, *call; (call = *link);) {
		if (call->settled && !call->helper.pid) {
			*link = call->next;
			call_free(call);
		} else {
			link = &call->next;
		}
	}
}

static void
settle(struct mcp_call *call)
{
	call->settled = true;
	mcp_helper_stop(&call->helper);
}

/* Takes ownership of the result. */
static void
answer(struct mcp_calls *calls, struct mcp_call *call, jv result)
{
	JSON_AUTO jv owned = result;

	if (call->settled)
		return;
	if (calls->owner.lost) {
		mcp_prefix(&owned, LOST_NOTICE);
		calls->owner.lost = false;
	}
	calls->send(calls->client, mcp_reply(&call->request, json_take(&owned)));
	settle(call);
}

void
mcp_calls_abort(struct mcp_calls *calls, const char *message)
{
	for (struct mcp_call *call = calls->first; call; call = call->next)
		answer(calls, call, mcp_failure(message));
	sweep(calls);
}

void
mcp_calls_cancel(struct mcp_calls *calls, jv id)
{
	for (struct mcp_call *call = calls->first; call; call = call->next)
		if (json_equal(call->request.id, id))
			settle(call);
	sweep(calls);
}

/* This waits for no turn, since the calls before it may be what is stuck. */
static jv
reset(struct mcp_calls *calls)
{
	calls->owner.lost = false;
	mcp_calls_abort(calls, "The call was stopped, because the sandbox was reset.");
	mcp_owner_discard(&calls->owner);
	return mcp_success("The sandbox was discarded. The next call gets a new one.");
}

void
mcp_calls_add(struct mcp_calls *calls, struct mcp_request *request, size_t size)
{
	const struct mcp_tool *tool = mcp_tool_find(request->tool);
	struct mcp_call **link = &calls->first;
	size_t count = 0, bytes = size;

	for (; *link; link = &(*link)->next, count++)
		bytes += (*link)->size;
	if (!tool->run) {
		calls->send(calls->client, mcp_reply(request, reset(calls)));
	} else if (count == QUEUE_LIMIT || bytes > QUEUE_BYTES_LIMIT) {
		calls->send(calls->client,
		    mcp_reply(request,
		        mcp_failure(
		            "Too many calls are waiting. Try again when they have ended.")));
	} else {
		*link = xrealloc(NULL, sizeof **link);
		**link = (struct mcp_call){ .request = *request, .tool = tool, .size = size };
		request->id = request->body = jv_null();
	}
}

static void
fail_waiting(struct mcp_calls *calls, const struct error *err)
{
	AUTO_FREE char *message = xformat("The sandbox could not be started: %s", err->message);

	for (struct mcp_call *call = calls->first; call; call = call->next)
		if (!call->helper.pid)
			answer(calls, call, mcp_failure(message));
}

/* Sends a record with the call's "content", or with an "error". */
static noreturn void
work(const struct mcp_calls *calls, const struct mcp_call *call)
{
	struct mcp_job job = { calls->settings, calls->owner.handle, call->request.body };
	jv record = jv_object();
	struct error err;

	/* The tools' complaints go to the model, and could fill a pipe that the client ignores. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	if (call->tool->run(&job, &err) < 0)
		record_set_error(&record, call->tool->name, &err);
	else
		json_set(&record, "content", mcp_content_result(&job.content));
	json_set(&record, "lost", jv_bool(job.lost));
	mcp_helper_send(record);
	_exit(0);
}

static void
start(struct mcp_calls *calls, struct mcp_call *call)
{
	struct error err;
	int role = mcp_helper_fork(&call->helper, "sbx-call", &err);

	if (role == 0)
		work(calls, call);
	if (role < 0)
		answer(calls, call, mcp_failure(err.message));
	call->generation = calls->owner.generation;
	json_release(&call->request.body);
}

static bool
has_turn(const struct mcp_calls *calls, const struct mcp_call *call)
{
	for (const struct mcp_call *other = calls->first; other != call; other = other->next)
		if (other->tool->order == MCP_BEFORE_ALL ||
		    (other->tool->order == MCP_ONE_AT_A_TIME && other->tool == call->tool))
			return false;
	return true;
}

void
mcp_calls_advance(struct mcp_calls *calls)
{
	int running = 0, ready = 1;
	struct error err;

	for (const struct mcp_call *call = calls->first; call; call = call->next)
		running += call->helper.pid != 0;
	for (struct mcp_call *call = calls->first; call && ready > 0 && running < MCP_RUNNING_LIMIT;
	     call = call->next) {
		if (call->helper.pid || !has_turn(calls, call))
			continue;
		if ((ready = mcp_owner_demand(&calls->owner, calls->settings, &err)) > 0)
			start(calls, call);
		running += call->helper.pid != 0;
	}
	if (ready < 0)
		fail_waiting(calls, &err);
	sweep(calls);
}

static struct pollfd
wait_for(const struct mcp_helper *helper)
{
	return (struct pollfd){ helper->pid ? helper->socket : -1, POLLIN, 0 };
}

void
mcp_calls_prepare(const struct mcp_calls *calls, struct pollfd waits[MCP_WAITS])
{
	int count = 0;

	waits[count++] = wait_for(&calls->owner.helper);
	for (const struct mcp_call *call = calls->first; call; call = call->next)
		if (call->helper.pid)
			waits[count++] = wait_for(&call->helper);
	while (count < MCP_WAITS)
		waits[count++] = (struct pollfd){ .fd = -1 };
}

static void
listen_to(struct mcp_calls *calls, struct mcp_call *call)
{
	JSON_AUTO jv record = jv_null();
	struct error err;

	if (!mcp_helper_read(&call->helper, &record)) {
		answer(calls, call, mcp_failure("The process that made this call was killed."));
		mcp_helper_reap(&call->helper);
	} else if (json_equal(json_at(record, "lost"), jv_true())) {
		mcp_owner_lose(&calls->owner, call->generation);
		answer(calls, call, mcp_failure("The call failed, because its sandbox has ended."));
	} else if (record_get_error(record, &err)) {
		answer(calls, call, mcp_failure(err.message));
	} else if (json_has(record, "content")) {
		answer(calls, call, jv_copy(json_at(record, "content")));
	}
}

void
mcp_calls_listen(struct mcp_calls *calls, const struct pollfd waits[MCP_WAITS])
{
	const struct pollfd *wait = waits;
	struct error err;

	if (wait->revents && mcp_owner_listen(&calls->owner, calls->settings, &err) < 0)
		fail_waiting(calls, &err);
	for (struct mcp_call *call = calls->first; call; call = call->next)
		if (call->helper.pid && (++wait)->revents)
			listen_to(calls, call);
	sweep(calls);
}

void
mcp_calls_release(struct mcp_calls *calls)
{
	for (struct mcp_call *call = calls->first; call; call = call->next)
		settle(call);
	mcp_owner_discard(&calls->owner);
	for (struct mcp_call *call; (call = calls->first); call_free(call))
		calls->first = call->next;
	mcp_helper_reap(&calls->owner.helper);
}
