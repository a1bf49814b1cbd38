/* The local backend's table, and the operations that the keeper answers by itself. */
#include "local/local.h"
#include "os.h"
#include "paths.h"

static int
ask_keeper(const char *name, enum wire_kind kind, int64_t value, jv *handle, struct error *err)
{
	FD_AUTO int reply = request_send(name, kind, value, NULL, NULL, 0, err);

	return reply < 0 ? -1 : await_handle(reply, name, handle, err);
}

int
local_describe(const char *name, jv *handle, struct error *err)
{
	return ask_keeper(name, WIRE_INFO, 0, handle, err);
}

static int
local_list(jv *handles, struct error *err)
{
	JSON_AUTO jv names = jv_array();
	int folder = state_folder(err);

	if (folder < 0 || folder_names(folder, &names) < 0)
		return folder < 0 ? -1 : fail_errno(err, "cannot read SBX_STATE_DIR");
	JSON_EACH (name, names) {
		JSON_AUTO jv handle = jv_null();

		if (local_describe(json_string(name.value, ""), &handle, err) == 0)
			json_push(handles, json_take(&handle));
		else if (!error_is(err, "sandbox_not_found"))
			return -1;
	}
	return 0;
}

static int
local_extend(const char *name, long long ttl_ms, jv *handle, struct error *err)
{
	return ask_keeper(name, WIRE_EXTEND, ttl_ms, handle, err);
}

int
local_delete(const char *name, struct error *err)
{
	int status = ask_keeper(name, WIRE_DELETE, local_is_empty(name), NULL, err);

	local_release(name);
	return status;
}

const struct sbx_backend local_backend = {
	.name = "local",
	.create = local_create,
	.list = local_list,
	.extend = local_extend,
	.delete = local_delete,
	.exec = local_exec,
	.put = local_put,
	.get = local_get,
	.remove = local_remove,
};
