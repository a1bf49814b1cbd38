#include "sandbox/names.h"

#include <libgen.h>
#include <string.h>

#include "base/buf.h"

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
		if (len > 1 || *path != '.')
			buf_format(&plain, "%s%.*s", plain.len ? "/" : "", (int)len, path);
	}
	return xformat("%s%s", root, plain.len || *root ? buf_string(&plain) : ".");
}
