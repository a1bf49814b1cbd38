#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/os.h"
#include "local/setup/setup.h"
#include "sandbox/setup.h"

/* What a setup compiles or installs depends on these files, so they are part of its key. */
static const char *const toolchain[] = { "/usr/lib/os-release", "/usr/bin/python3",
	"/usr/local/bin/python3", "/usr/bin/node", "/usr/local/bin/node", "/usr/bin/cc",
	"/usr/bin/java", "/usr/bin/perl", "/usr/bin/ruby", "/usr/bin/R" };

static void
add_file(struct buf *recipe, const char *root, const char *path)
{
	AUTO_FREE char *whole = xformat("%s%s", root, path);
	struct stat info;

	if (stat(whole, &info) == 0 && S_ISREG(info.st_mode))
		buf_format(recipe, "file=%s %lld %lld.%ld%c", path, (long long)info.st_size,
		    (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec, '\0');
}

static void
digest_inputs(const struct sbx_spec *spec, const struct setup_files *files,
    const struct buf *sources, char key[SETUP_KEY_SIZE])
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	BUF_AUTO struct buf recipe = { 0 };

	fields_add(&recipe, "setup", spec->setup);
	fields_add(&recipe, "image", spec->image);
	for (size_t i = 0; i < spec->env.count; i++)
		fields_add(&recipe, "env", spec->env.at[i]);
	for (size_t i = 0; i < spec->mounts.count; i++) {
		fields_add(&recipe, "mount", spec->mounts.at[i]);
		add_file(&recipe, "", spec->mounts.at[i]);
	}
	for (size_t i = 0; i < spec->programs.count; i++)
		fields_add(&recipe, "program", spec->programs.at[i]);
	/* A container image's path holds its digest, which covers its toolchain. */
	for (size_t i = 0;
	     !(spec->opened_image && spec->opened_image->entry) && i < COUNT(toolchain); i++)
		add_file(&recipe, spec->image ? spec->image : "", toolchain[i]);
	fields_add(&recipe, "files", *files->digest ? files->digest : NULL);
	if (sources)
		buf_add(&recipe, buf_string(sources), sources->len);
	SHA256Data((const uint8_t *)recipe.data, recipe.len, digest);
	snprintf(key, SETUP_KEY_SIZE, "%.*s", SETUP_KEY_SIZE - 1, digest);
}

static bool
is_cached_without_version(const char *key)
{
	AUTO_FREE char *path = xformat("%s/info.json", key);
	JSON_AUTO jv info = json_load(cache_folder(CACHE_SETUPS, NULL, &(struct error){ 0 }), path);

	return json_has(info, "") && !json_has(info, "version");
}

void
setup_key(const struct sbx_spec *spec, const struct setup_files *files, char key[SETUP_KEY_SIZE])
{
	__attribute__((cleanup(settings_release))) struct settings settings;

	settings_gather(false, false, &settings);
	sbx_add_setup_hosts(&settings.sources, spec);
	digest_inputs(spec, files, NULL, key);
	if (settings.sources.len && !spec->setup_offline && !is_cached_without_version(key))
		digest_inputs(spec, files, &settings.sources, key);
}
