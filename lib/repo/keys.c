#include "repo/keys.h"

#include <string.h>
#include <strings.h>

#include "base/os.h"
#include "base/text.h"

#define ENDS_IN(path, ...) ends_in(path, (const char *[]){ __VA_ARGS__, NULL })

/* An ending that starts with a slash also matches a whole path. */
static bool
ends_in(const char *path, const char *const *endings)
{
	size_t len = strlen(path);

	for (; *endings; endings++) {
		size_t tail = strlen(*endings);

		if (tail <= len ? strcasecmp(path + len - tail, *endings) == 0
		                : **endings == '/' && strcasecmp(path, *endings + 1) == 0)
			return true;
	}
	return false;
}

static bool
has_part_starting(const char *path, const char *start)
{
	for (const char *at = path; (at = strstr(at, start)); at++)
		if (at == path || at[-1] == '/')
			return true;
	return false;
}

bool
key_by_name(const char *path, bool tracked)
{
	if (has_part_starting(path, ".env") || ENDS_IN(path, ".env"))
		return !tracked ||
		    !ENDS_IN(path, "example", "sample", "template", ".dist", ".tmpl", ".tpl",
		        "example.env", "sample.env", "template.env");
	return has_part_starting(path, ".ssh/") || has_part_starting(path, ".gnupg/") ||
	    ENDS_IN(path, "/.netrc", "/_netrc", "/.pgpass", "/.pypirc", "/.git-credentials",
	        "/.vault-token", "/.aws/credentials", "/.docker/config.json", "/.kube/config",
	        "/.cargo/credentials.toml", "/.gem/credentials", "/master.key", "/id_rsa",
	        "/id_dsa", "/id_ecdsa", "/id_ed25519", "/id_ecdsa_sk", "/id_ed25519_sk", ".p12",
	        ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate");
}

static bool
is_npm_settings(const char *path)
{
	return ENDS_IN(path, "/.npmrc", "/.yarnrc.yml");
}

bool
key_is_likely(const char *path)
{
	return ENDS_IN(path, ".pem", ".key", ".asc", ".p8") || is_npm_settings(path);
}

#define HOLDS(text) (memmem(bytes, len, text, sizeof(text) - 1) != NULL)
#define STARTS(text) (len >= sizeof(text) - 1 && memcmp(bytes, text, sizeof(text) - 1) == 0)

/* Source code that only quotes a key is not one, since the build would fail without it. */
bool
key_by_contents(const char *path, const char *bytes, size_t len)
{
	len = len < CHUNK ? len : CHUNK;
	if (STARTS(TEXT_BOM))
		bytes += strlen(TEXT_BOM), len -= strlen(TEXT_BOM);
	while (len && strchr(" \t\r\n", *bytes))
		bytes++, len--;
	if (is_npm_settings(path))
		return HOLDS("_auth") || HOLDS("_password") || HOLDS("npmAuth");
	if (STARTS("{"))
		return HOLDS("\"private_key\"") && HOLDS("PRIVATE KEY-----");
	return (STARTS("-----BEGIN ") || key_is_likely(path)) &&
	    (HOLDS("PRIVATE KEY-----") || HOLDS("PRIVATE KEY BLOCK-----"));
}
