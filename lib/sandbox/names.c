#include "sandbox/names.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/backend.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

char *
sbx_copy_name(const char *path)
{
	AUTO_FREE char *copy = xformat("%s", path);
	const char *name = basename(copy);

	return xformat("%s", strcmp(name, "..") == 0 || strcmp(name, "/") == 0 ? "." : name);
}

char *
sbx_join(const char *directory, const char *path)
{
	if (!directory || !*directory || *path == '/' || (*path && strcmp(directory, ".") == 0))
		return xformat("%s", path);
	return xformat("%s%s%s", directory,
	    !*path || directory[strlen(directory) - 1] == '/' ? "" : "/", path);
}

char *
sbx_plain_path(const char *path)
{
	BUF_AUTO struct buf plain = { 0 };
	const char *root = *path == '/' ? "/" : "";

	for (size_t len; *(path += strspn(path, "/")); path += len) {
		len = strcspn(path, "/");
		if (len == 1 && *path == '.')
			continue;
		buf_add(&plain, "/", plain.len > 0);
		buf_add(&plain, path, len);
	}
	return xformat("%s%s", root, plain.len || *root ? buf_string(&plain) : ".");
}

const char *
sbx_path_beneath(const char *path, const char *directory)
{
	size_t len = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

	if (strncmp(path, directory, len) != 0 || (path[len] && path[len] != '/'))
		return NULL;
	return path + len + (path[len] == '/');
}

char *
sbx_place_in(const char *directory, const char *path)
{
	AUTO_FREE char *root = directory ? realpath(directory, NULL) : NULL,
	               *real = realpath(path, NULL);
	const char *rest = root && real ? sbx_path_beneath(real, root) : NULL;

	return rest ? xformat("%s", rest) : NULL;
}

bool
sbx_is_name(const char *name)
{
	return *name && strlen(name) <= SBX_NAME_LIMIT && !name[strspn(name, NAME_CHARACTERS)];
}

jv
sbx_labels(const struct strvec *pairs)
{
	jv labels = jv_object();

	for (size_t i = 0; i < pairs->count; i++) {
		int len = (int)strcspn(pairs->at[i], "=");
		AUTO_FREE char *key = xformat("%.*s", len, pairs->at[i]);

		json_set(&labels, key, json_text(pairs->at[i] + len + 1));
	}
	return labels;
}

int
sbx_check_path(const char *path, struct error *err)
{
	if (!*path || strlen(path) >= 4096)
		return fail(err, "invalid_path", "a path must have from 1 to 4095 bytes");
	return 0;
}

const char *
sbx_workdir(jv record)
{
	const char *workdir = json_string(record, "sandbox.workdir");

	return *workdir ? workdir : SBX_WORKDIR;
}
