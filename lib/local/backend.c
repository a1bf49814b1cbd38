/* The local backend's table, and the operations that the keeper answers by itself. */
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "local/cgroup.h"
#include "local/forkserver/forkserver.h"
#include "local/local.h"

static int
ask_keeper(const struct sbx *box, enum wire_kind kind, int64_t value, jv *handle, struct error *err)
{
	FD_AUTO int reply = request_send(box, kind, value, NULL, NULL, 0, err);

	return reply < 0 ? -1 : await_handle(reply, box, handle, err);
}

int
local_describe(const struct sbx *box, jv *handle, struct error *err)
{
	return ask_keeper(box, WIRE_INFO, 0, handle, err);
}

static int
local_list(const struct sbx *any, jv *handles, struct error *err)
{
	JSON_AUTO jv names = jv_array();
	struct sbx box = *any;
	int directory = state_directory(err);

	if (directory < 0 || directory_names(directory, &names) < 0)
		return directory < 0 ? -1 : fail_errno(err, "cannot read SBX_STATE_DIR");
	JSON_EACH (name, names) {
		JSON_AUTO jv handle = jv_null();

		snprintf(box.name, sizeof box.name, "%s", json_string(name.value, ""));
		if (local_describe(&box, &handle, err) == 0)
			json_push(handles, json_take(&handle));
		else if (!error_is(err, "sandbox_not_found"))
			return -1;
	}
	cgroup_sweep(env_value("SBX_CGROUP"));
	return 0;
}

static int
local_extend(const struct sbx *box, long long ttl_ms, jv *handle, struct error *err)
{
	return ask_keeper(box, WIRE_EXTEND, ttl_ms, handle, err);
}

int
local_delete(struct sbx *box, struct error *err)
{
	/* No other tool can have started a process in a sandbox that was never detached. */
	bool empty = box->owner_fd && box->idle;
	/* Closing owner_fd ends such a sandbox, so there is no need to wait for the keeper. */
	int status = empty && box->anonymous && unlinkat(state_directory(err), box->name, 0) == 0
	    ? 0
	    : ask_keeper(box, WIRE_DELETE, empty, NULL, err);

	if (box->owner_fd)
		close(box->owner_fd);
	box->owner_fd = 0;
	return status;
}

static void
local_detach(struct sbx *box)
{
	send(box->owner_fd, "", 1, MSG_NOSIGNAL);
	close(box->owner_fd);
	box->owner_fd = 0;
}

const struct sbx_backend local_backend = {
	.name = "local",
	.create = local_create,
	.detach = local_detach,
	.list = local_list,
	.extend = local_extend,
	.delete = local_delete,
	.connect = state_connect,
	.warm = local_warm,
};
