#include "local/image/reference.h"

#include <ctype.h>
#include <sha2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "local/image/image.h"

#define REGISTRY "docker://"
#define NAME_LIMIT 512
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-/"

static const struct scheme {
	const char *prefix;
	enum transport transport;
} schemes[] = {
	{ REGISTRY, TRANSPORT_REGISTRY },
	{ "oci:", TRANSPORT_LAYOUT },
	{ "oci-archive:", TRANSPORT_ARCHIVE },
	{ "docker-archive:", TRANSPORT_ARCHIVE },
};

static const struct scheme *
find_scheme(const char *text)
{
	for (size_t i = 0; i < COUNT(schemes); i++)
		if (text_starts(text, schemes[i].prefix))
			return &schemes[i];
	return NULL;
}

const char *
digest_key(const char *digest)
{
	const char *key = text_starts(digest, DIGEST_PREFIX) ? digest + strlen(DIGEST_PREFIX) : "";

	return strlen(key) == DIGEST_KEY_SIZE - 1 && !key[strspn(key, "0123456789abcdef")] ? key
	                                                                                   : "";
}

/* This is [HOST[:PORT]/]NAME[:TAG][@DIGEST].  skopeo checks the finer points. */
static bool
is_registry_name(const char *text)
{
	size_t first = strcspn(text, "/");
	bool has_host = text[first] && strcspn(text, ".:") < first;
	const char *name = has_host ? text + first + 1 : text,
	           *end = name + strspn(name, NAME_LETTERS);

	return strlen(text) <= NAME_LIMIT && isalnum((unsigned char)*text) &&
	    !text[strspn(text, NAME_LETTERS ":@ABCDEFGHIJKLMNOPQRSTUVWXYZ")] &&
	    !strstr(text, "//") && !strstr(text, "/.") && end > name && end[-1] != '/' &&
	    strchr(":@", *end) && !strchr(end, '/');
}

bool
image_is_reference(const char *value)
{
	AUTO_FREE char *first = xformat("%.*s", (int)strcspn(value, "/"), value);
	struct stat info;

	if (lstat(value, &info) == 0)
		return false;
	/* A slip in build/rootfs must not fetch a stranger's image of that name. */
	return find_scheme(value) ||
	    (is_registry_name(value) && (strchr(value, ':') || lstat(first, &info) < 0));
}

static int
parse_registry_name(const char *name, struct reference *reference, struct error *err)
{
	const char *at = strchr(name, '@');
	size_t len = strlen(name);

	if (at && !*digest_key(at + 1))
		/* The name is not quoted, because it may hold a password. */
		return fail(err, "usage",
		    "in --image, only sha256: and 64 hexadecimal digits may follow '@'; "
		    "to log in to a registry, run 'skopeo login'");
	if (!is_registry_name(name))
		return fail(err, "usage", "--image '%.600s' is not a name such as python:3.12-slim",
		    reference->given);
	if (at) {
		/* As in Docker, a digest overrules a tag.  skopeo refuses to take both. */
		const char *last = basename(name);

		len = last + strcspn(last, ":@") - name;
		reference->digest = at + 1;
	}
	reference->source = xformat(REGISTRY "%.*s%s", (int)len, name, at ? at : "");
	return 0;
}

int
reference_parse(const char *text, struct reference *reference, struct error *err)
{
	const struct scheme *scheme = find_scheme(text);
	const char *rest = text + (scheme ? strlen(scheme->prefix) : 0),
	           *end = strchrnul(rest, ':');

	*reference = (struct reference){ scheme ? scheme->transport : TRANSPORT_REGISTRY, text };
	if (reference->transport == TRANSPORT_REGISTRY)
		return parse_registry_name(rest, reference, err);
	if (end == rest)
		return fail(err, "usage", "--image '%.600s' lacks a path", text);
	reference->source = xformat("%s", text);
	reference->path = xformat("%.*s", (int)(end - rest), rest);
	reference->tag = *end && end[1] ? end + 1 : NULL;
	return 0;
}

int
reference_key(const struct reference *reference, char key[DIGEST_KEY_SIZE], struct error *err)
{
	BUF_AUTO struct buf recipe = { 0 };
	struct stat info;

	buf_add_string(&recipe, reference->given);
	if (reference->path) {
		/* A layout's other files are named by their content. */
		AUTO_FREE char *file = xformat("%s%s", reference->path,
		    reference->transport == TRANSPORT_LAYOUT ? "/index.json" : "");

		if (stat(file, &info) < 0)
			return fail_errno(err, "cannot read the image's '%.800s'", file);
		if (!S_ISREG(info.st_mode))
			return fail(err, "invalid_path",
			    "the image's '%.800s' must be a regular file", file);
		buf_format(&recipe, "\n%llu %lld %lld.%ld %lld.%ld",
		    (unsigned long long)info.st_ino, (long long)info.st_size,
		    (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec,
		    (long long)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
	}
	SHA256Data((const uint8_t *)recipe.data, recipe.len, key);
	return 0;
}

void
reference_release(struct reference *reference)
{
	free(reference->source);
	free(reference->path);
}
