/* The tool's side of every cloud backend.  It passes each request to the helper sbx-remote. */
#pragma once
#include "sandbox/backend.h"

#define MAX_HELPERS 16 /* for one thread, which needs one for each cloud that it uses */

int helper_create(struct sbx *box, const struct sbx_spec *spec, jv *handle, struct error *err);
void helper_detach(struct sbx *box);
int helper_list(const struct sbx *any, jv *handles, struct error *err);
int helper_extend(const struct sbx *box, long long ttl_ms, jv *handle, struct error *err);
int helper_delete(struct sbx *box, struct error *err);
int helper_connect(const struct sbx *box, struct error *err);
void helper_drop(const struct sbx *box);

/* Initializes the struct sbx_backend of the cloud with this name. */
#define REMOTE_BACKEND(cloud)                                                                      \
	{                                                                                          \
		.name = (cloud), .create = helper_create, .detach = helper_detach,                 \
		.list = helper_list, .extend = helper_extend, .delete = helper_delete,             \
		.connect = helper_connect, .has_helper = true, .drop_helper = helper_drop          \
	}
