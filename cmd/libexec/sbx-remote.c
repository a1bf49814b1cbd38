/* sbx-remote: serve one tool's requests at one cloud provider.  See remote/remote.h. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"
#include "remote/remote.h"
#include "remote/spec.h"

#define TOOL 3

/* The sandboxes to delete if the tool goes away, by id. */
static jv owned;

static int
create(const char *name, const struct buf *fields, jv *handle, struct error *err)
{
	__attribute__((cleanup(spec_release))) struct sbx_spec spec = spec_from_fields(fields);
	JSON_AUTO jv machine = jv_null();

	if (remote_create(name, &spec, &machine, err) < 0)
		return -1;
	json_set(&owned, json_string(machine, "id"), jv_copy(machine));
	*handle = machine_handle(machine);
	return 0;
}

static int
list(jv *handles, struct error *err)
{
	JSON_AUTO jv machines = jv_array();
	int status = machine_list(&machines, err);

	*handles = jv_array();
	JSON_EACH (machine, machines)
		json_push(handles, machine_handle(machine.value));
	return status;
}

static int
extend(const char *name, long long ttl_ms, jv *handle, struct error *err)
{
	JSON_AUTO jv machine = jv_null(), now = jv_null();

	if (machine_find(name, false, &machine, err) < 0)
		return -1;
	if (provider->extend(machine, ttl_ms, err) < 0)
		return check_gone(machine, err);
	if (machine_get(json_string(machine, "id"), &now, err) < 0)
		return -1;
	*handle = machine_handle(now);
	return 0;
}

static int
end_sandbox(const char *name, struct error *err)
{
	JSON_AUTO jv machine = jv_null();

	cancel_fd = -1;
	if (machine_find(name, false, &machine, err) < 0) {
		JSON_AUTO jv cursor = jv_null(), page = jv_null();
		struct error wrong_address;

		/* A wrong address has no such sandbox either, and that must not count as deleted.
		 */
		if (provider->unique_names && error_is(err, "sandbox_not_found") &&
		    provider->list(&cursor, &page, &wrong_address) < 0)
			*err = wrong_address;
		return -1;
	}
	if (machine_delete(machine, err) < 0)
		return -1;
	json_set(&owned, json_string(machine, "id"), jv_null());
	return 0;
}

static int
carry_out(const struct wire_header *request, const char *name, const struct buf *fields, jv *answer,
    struct error *err)
{
	switch (request->kind) {
	case WIRE_CREATE:
		return create(name, fields, answer, err);
	case WIRE_DETACH:
		json_delete(&owned, name);
		return 0;
	case WIRE_SANDBOXES:
		return list(answer, err);
	case WIRE_EXTEND:
		return extend(name, request->value, answer, err);
	case WIRE_DELETE:
		return end_sandbox(name, err);
	default:
		return snapshot_prune(name, err);
	}
}

static int
control(const struct wire_message *request, const char *name, const struct buf *fields,
    struct error *err)
{
	JSON_AUTO jv answer = jv_null();
	BUF_AUTO struct buf text = { 0 };

	if (carry_out(&request->header, name, fields, &answer, err) < 0)
		return -1;
	json_dump(&text, answer);
	if (write_all(request->fds[FD_STREAM], text.data, text.len) < 0)
		return fail_errno(err, "cannot answer the tool");
	wire_reply(request->fds[FD_REPLY], WIRE_STATE, 0, 0, NULL);
	return 0;
}

static int
pass_output(void *fds, int stream, const char *bytes, size_t len, struct error *err)
{
	return write_all(((int *)fds)[FD_STDIN + stream], bytes, len) < 0
	    ? fail_errno(err, "the tool stopped reading")
	    : 0;
}

static int
execute(struct wire_message *request, const char *name, const struct buf *fields, struct error *err)
{
	STRVEC_AUTO struct strvec argv = fields_all(fields, "arg"), env = fields_all(fields, "env");
	const struct sbx_command command = { argv, env, fields_get(fields, "cwd"),
		request->header.value, .input_fd = request->fds[FD_STDIN],
		.keep = fields_number(fields, "keep"), .listen = pass_output,
		.listener = request->fds };
	struct sbx_outcome outcome;
	struct sbx box = { 0 };

	/* Or a write would wait for ever once the tool has gone. */
	fd_close(&request->fds[FD_STDOUT_READ]);
	fd_close(&request->fds[FD_STDERR_READ]);
	snprintf(box.name, sizeof box.name, "%s", name);
	if (remote_exec(&box, &command, &outcome, err) < 0)
		return -1;

	AUTO_FREE char *skipped = xformat("%lld %lld", outcome.skipped[0], outcome.skipped[1]);

	wire_reply(request->fds[FD_REPLY], WIRE_ENDED,
	    outcome.status == SBX_SIGNALED ? outcome.exit_code & 127
	                                   : W_EXITCODE(outcome.exit_code, 0),
	    outcome.status == SBX_TIMEOUT ? ENDED_BY_TIMEOUT : ENDED_ITSELF, skipped);
	return 0;
}

/* The stream can only blame the path.  The tool looks at the reply when it just breaks off. */
static int
move_files(
    const struct wire_message *request, const char *name, const char *path, struct error *err)
{
	const struct wire_header *header = &request->header;
	int stream = request->fds[FD_STREAM];
	struct tree_encoder encoder = tree_encoder(stream, header->kind == WIRE_GET);
	JSON_AUTO jv machine = jv_null();

	if (machine_find(name, true, &machine, err) < 0)
		return -1;

	int status = header->kind == WIRE_PUT ? remote_put(machine, path, stream, err)
	    : header->kind == WIRE_REMOVE
	    ? remote_remove(machine, path, header->value, err)
	    : remote_get(machine, path, (int)header->value, &encoder.sink, err);

	if (status < 0 && !error_is_about_path(err))
		return -1;
	tree_encode_end(stream, status < 0 ? err : NULL);
	return 0;
}

static int
serve(struct wire_message *request, struct error *err)
{
	BUF_AUTO struct buf fields = { 0 };
	uint32_t kind = request->header.kind;

	cancel_fd = request->fds[FD_REPLY];
	if (fields_from_memfd(request->fds[FD_FIELDS], &fields) < 0)
		return fail_errno(err, "cannot read the request");
	if (api_start(err) < 0)
		return -1;

	const char *name = fields_get(&fields, "sandbox");

	if (kind == WIRE_EXEC)
		return execute(request, name, &fields, err);
	if (kind >= WIRE_PUT && kind <= WIRE_REMOVE)
		return move_files(request, name, fields_get(&fields, "path"), err);
	return control(request, name, &fields, err);
}

int
main(int argc, char **argv)
{
	static const struct provider *const providers[] = { &daytona, &lightning, &lizard };
	struct wire_message request;
	struct error err;

	for (size_t i = 0; argc == 3 && i < COUNT(providers); i++)
		provider = strcmp(argv[1], providers[i]->name) == 0 ? providers[i] : provider;
	if (!provider)
		errx(STATUS_FAILED, "this program is started by the sbx- tools");
	say_name = argv[2];
	signal(SIGPIPE, SIG_IGN);
	while (wire_receive(TOOL, &request, NULL) > 0) {
		if (serve(&request, &err) < 0)
			wire_reply_error(request.fds[FD_REPLY], &err);
		wire_release(&request);
	}
	cancel_fd = -1;
	JSON_EACH_KEY (machine, owned)
		remote_discard(machine.value);
	return 0;
}
