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

jv
local_absolute(const char *path, const char *flag, bool directory, struct error *err)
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

/* The clone needs the setup and the image that its source started from. */
static int
find_source(const char *name, struct sbx *source, struct setup *setup, struct image *image,
    struct error *err)
{
	JSON_AUTO jv handle = jv_null();

	snprintf(source->name, sizeof source->name, "%s", name);
	if (local_describe(source, &handle, err) < 0)
		return -1;
	snprintf(setup->key, sizeof setup->key, "%s", json_string(handle, "setup"));
	if (*setup->key && setup_open(setup, err) <= 0)
		return fail(
		    err, "setup_failed", "the setup of '%s' is not in this SBX_CACHE_DIR", name);
	return system_inherit(handle, setup, image, err);
}

static int
create(struct sbx *box, struct sbx_spec *spec, struct image *image, jv *handle, struct error *err)
{
	SETUP_AUTO struct setup setup = NO_SETUP;
	struct error late;
	struct sbx source = { &local_backend };

	if (spec->from && find_source(spec->from, &source, &setup, image, err) < 0)
		return -1;
	spec->image = image->root;
	spec->opened_image = image->root ? image : NULL;
	if ((spec->setup && setup_obtain(spec, &setup, err) < 0) ||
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
	JSON_AUTO jv paths = jv_array();
	IMAGE_AUTO struct image image = NO_IMAGE;
	STRVEC_AUTO struct strvec mounts = { 0 };
	struct sbx_spec spec = *given;

	if (check_spec(given, err) < 0)
		return -1;
	for (size_t i = 0; i < given->mounts.count; i++) {
		json_push(&paths, local_absolute(given->mounts.at[i], "--mount", false, err));
		if (!json_has(json_item(paths, (int)i), ""))
			return -1;
		strvec_add(&mounts, json_string(json_item(paths, (int)i), ""));
	}
	spec.mounts = mounts;
	spec.setup_disk = spec.setup_disk ? spec.setup_disk : DEFAULT_SETUP_DISK;
	if (given->image && system_open(given->image, &image, err) < 0)
		return -1;
	return create(box, &spec, &image, handle, err);
}
