#include "config/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "base/text.h"

#define SHARE_LIMIT (1 << 20)

static char prefix[PATH_MAX];

static void
find_prefix(void)
{
	if (readlink("/proc/self/exe", prefix, sizeof prefix - 1) > 0)
		for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
			*strrchr(prefix, '/') = '\0';
	/* The helpers are one level deeper, in libexec/sbx. */
	if (strcmp(basename(prefix), "libexec") == 0)
		*strrchr(prefix, '/') = '\0';
}

char *
path_installed(const char *relative)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_prefix);
	return xformat("%s/%s", prefix, relative);
}

static char *
user_path(const char *ours, const char *xdg, const char *under_home, const char *name)
{
	const char *home = env_value("HOME");
	struct passwd entry, *user;
	char strings[16384];

	if (env_value(ours))
		return xformat("%s/%s", env_value(ours), name);
	if (env_value(xdg) && *env_value(xdg) == '/')
		return xformat("%s/sbx/%s", env_value(xdg), name);
	if (!home) {
		getpwuid_r(geteuid(), &entry, strings, sizeof strings, &user);
		home = user ? user->pw_dir : "/nonexistent";
	}
	return xformat("%s/%s/sbx/%s", home, under_home, name);
}

static int
open_private(const char *path, const char *variable, struct error *err)
{
	FD_AUTO int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat info;

	if (directory < 0 && errno == ENOENT && make_directories(AT_FDCWD, path, 0700) == 0)
		directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 || fstat(directory, &info) < 0)
		return fail(err, errno == ENOSPC ? "disk_full" : "io_error",
		    "cannot use '%s': %m; set %s to a directory that you can write", path,
		    variable);
	if (info.st_uid != geteuid() || (info.st_mode & 077))
		return fail(err, "io_error",
		    "'%s' must be yours and closed to others; chmod 700 it, or set %s", path,
		    variable);
	return fd_take(&directory);
}

int
open_state_directory(const char *name, struct error *err)
{
	AUTO_FREE char *path = user_path("SBX_STATE_DIR", "XDG_STATE_HOME", ".local/state", name);

	return open_private(path, "SBX_STATE_DIR", err);
}

int
open_cache_directory(const char *name, char **path, struct error *err)
{
	AUTO_FREE char *given = user_path("SBX_CACHE_DIR", "XDG_CACHE_HOME", ".cache", name);
	FD_AUTO int directory = open_private(given, "SBX_CACHE_DIR", err);

	if (directory >= 0 && !(*path = realpath(given, NULL)))
		return fail(err, "io_error", "cannot resolve '%s': %m", given);
	return fd_take(&directory);
}

int
directory_names(int directory, jv *names)
{
	AUTO_FREE struct dirent **found = NULL;
	int count = scandirat(directory, ".", &found, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (*found[i]->d_name != '.')
			json_push(names, json_text(found[i]->d_name));
		free(found[i]);
	}
	return count < 0 ? -1 : 0;
}

static char *
shipped_path(const char *name)
{
	AUTO_FREE char *relative = xformat("share/sbx/%s", name);

	return path_installed(relative);
}

/* Returns the path of the user's version of a file, or NULL if there is none. */
static char *
override_path(const char *name)
{
	char *path = user_path("SBX_CONFIG_DIR", "XDG_CONFIG_HOME", ".config", name);

	if (access(path, F_OK) == 0)
		return path;
	free(path);
	return NULL;
}

bool
share_is_overridden(const char *name)
{
	AUTO_FREE char *path = override_path(name);

	return path;
}

static char *
share_path(const char *name)
{
	char *path = override_path(name);

	return path ? path : shipped_path(name);
}

static int
read_text(const char *path, struct buf *text, struct error *err)
{
	BUF_AUTO struct buf raw = { 0 };

	if (read_file(AT_FDCWD, path, SHARE_LIMIT, &raw) < 0)
		return fail(err, "invalid_config", "cannot read '%s': %m", path);
	if (text_as_typed(text, &raw) < 0)
		return fail(
		    err, "invalid_config", "'%s' is not UTF-8 text; save it as UTF-8", path);
	return 0;
}

static int
read_object(const char *path, jv *value, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	if (read_text(path, &text, err) < 0)
		return -1;
	if (json_parse(text.data, text.len, value, err) < 0)
		return fail(err, "invalid_config", "'%s' is malformed: %s", path, err->message);
	if (!json_is(*value, JSON_OBJECT))
		return fail(err, "invalid_config", "'%s' must hold a JSON object", path);
	return 0;
}

int
share_text(const char *name, struct buf *text, struct error *err)
{
	AUTO_FREE char *path = share_path(name);

	return read_text(path, text, err);
}

char *
share_language_directory(const char *name)
{
	AUTO_FREE char *relative = xformat("languages/%s", name);
	char *path = share_path(relative);

	*strrchr(path, '/') = '\0';
	return path;
}

int
share_shipped_text(const char *name, struct buf *text, struct error *err)
{
	AUTO_FREE char *path = shipped_path(name);

	return read_text(path, text, err);
}

int
share_json(const char *name, jv *value, struct error *err)
{
	AUTO_FREE char *path = share_path(name);

	return read_object(path, value, err);
}

int
share_layers(const char *name, jv *ours, jv *theirs, struct error *err)
{
	AUTO_FREE char *shipped = shipped_path(name), *override = override_path(name);

	if (read_object(shipped, ours, err) < 0)
		return -1;
	return override ? read_object(override, theirs, err) : 0;
}

int
share_table(const char *name, jv *table, struct error *err)
{
	JSON_AUTO jv theirs = jv_null();

	if (share_layers(name, table, &theirs, err) < 0)
		return -1;
	JSON_EACH_KEY (each, theirs) {
		jv entry = jv_copy(json_key(*table, each.key));

		json_merge(&entry, each.value);
		json_set(table, each.key, entry);
	}
	return 0;
}
