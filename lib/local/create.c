/* Creates a local sandbox: obtains its setup, starts it, and copies in the files of --from. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "local/setup/setup.h"
#include "proxy/proxy.h"
#include "sandbox/names.h"

#define DEFAULT_SETUP_DISK (32LL << 30)

static int
check_spec(const struct sbx_spec *spec, struct error *err)
{
	struct proxy_target rule;

	if (spec->size)
		return fail(err, "unsupported",
		    "the local backend has no --size; use --memory, --disk and --procs");
	for (size_t i = 0; i < spec->allow.count; i++)
		if (proxy_parse_rule(spec->allow.at[i], &rule, err) < 0)
			return -1;
	return 0;
}

/*
 * Returns the real path, or null after an error.  A plain absolute path is returned as it was
 * given, because the guest will look for it under that name.
 */
static jv
absolute(const char *path, const char *flag, bool directory, struct error *err)
{
	AUTO_FREE char *real = realpath(path, NULL), *ended = xformat("%s/", path);
	bool plain =
	    *path == '/' && !strstr(ended, "/./") && !strstr(ended, "/../") && !strstr(ended, "//");
	struct stat info;

	if (!real || stat(real, &info) < 0)
		error_set_errno(err, "cannot use %s '%.800s'", flag, path);
	else if (!S_ISDIR(info.st_mode) && (directory || !S_ISREG(info.st_mode)))
		error_set(err, "invalid_path", "%s '%.800s' must be %s", flag, path,
		    directory ? "the directory of an unpacked root file system"
		              : "a directory or a regular file");
	else
		return json_text(plain ? path : real);
	return jv_null();
}

/* The clone needs the setup that its source started from. */
static int
find_source(const char *name, struct sbx *source, struct setup *setup, struct error *err)
{
	JSON_AUTO jv handle = jv_null();

	snprintf(source->name, sizeof source->name, "%s", name);
	if (local_describe(source, &handle, err) < 0)
		return -1;
	snprintf(setup->key, sizeof setup->key, "%s", json_string(handle, "setup"));
	if (*setup->key && setup_open(setup, err) <= 0)
		return fail(
		    err, "setup_failed", "the setup of '%s' is not in this SBX_CACHE_DIR", name);
	return 0;
}

static int
create(struct sbx *box, const struct sbx_spec *spec, jv *handle, struct error *err)
{
	SETUP_AUTO struct setup setup = NO_SETUP;
	struct error late;
	struct sbx source = { &local_backend };

	if ((spec->from && find_source(spec->from, &source, &setup, err) < 0) ||
	    (spec->setup && setup_obtain(spec, &setup, err) < 0) ||
	    local_start(box, spec, setup.path ? &setup : NULL, 0, handle, err) < 0)
		return -1;
	if (setup_copy_in(&setup, spec, box, err) == 0 &&
	    (!spec->from || local_clone(&source, box, err) == 0))
		return 0;
	local_delete(box, &late);
	return -1;
}

int
local_create(struct sbx *box, const struct sbx_spec *given, jv *handle, struct error *err)
{
	JSON_AUTO jv paths = jv_array(), image = jv_null();
	STRVEC_AUTO struct strvec mounts = { 0 };
	struct sbx_spec spec = *given;

	if (check_spec(given, err) < 0)
		return -1;
	if (given->image && !json_has(image = absolute(given->image, "--image", true, err), ""))
		return -1;
	for (size_t i = 0; i < given->mounts.count; i++) {
		json_push(&paths, absolute(given->mounts.at[i], "--mount", false, err));
		if (!json_has(json_item(paths, (int)i), ""))
			return -1;
		strvec_add(&mounts, json_string(json_item(paths, (int)i), ""));
	}
	spec.mounts = mounts;
	spec.setup_disk = spec.setup_disk ? spec.setup_disk : DEFAULT_SETUP_DISK;
	spec.image = given->image ? json_string(image, "") : NULL;
	return create(box, &spec, handle, err);
}
