/*
 * Gathers the user's package settings, which only a setup sees.  Files are copied to its /tmp,
 * which is not kept.  Only the registry is taken from .npmrc, because that file often holds a token
 * that can publish.
 */
#include <fcntl.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/secrets.h"
#include "base/text.h"
#include "local/setup/setup.h"

#define COPIES "/tmp/.sbx-settings"

/* These choose where packages come from, so they are part of a setup's key. */
static const char *const index_variables[] = { "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
	"PIP_NO_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
	"npm_config_registry", "NPM_CONFIG_REGISTRY", "GOPROXY" };

static const char *const plain_variables[] = { "PIP_TRUSTED_HOST", "PIP_TIMEOUT",
	"PIP_DEFAULT_TIMEOUT", "PIP_RETRIES" };

static const char *const path_variables[] = { "PIP_CERT", "PIP_FIND_LINKS", "PIP_CONFIG_FILE",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	"NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO" };

/* Passwords are left out, so that none is stored, and so that a renewed one runs nothing again. */
static void
note_source(struct settings *settings, const char *name, const char *value)
{
	AUTO_FREE char *safe = value && *value ? without_passwords(value) : NULL;

	fields_add(&settings->sources, name, safe);
}

static void
note_source_file(struct settings *settings, const char *path)
{
	BUF_AUTO struct buf text = { 0 };

	if (path && read_file(AT_FDCWD, path, 1 << 20, &text) == 0)
		note_source(settings, "settings", buf_string(&text));
}

static void
set(struct settings *settings, const char *name, const char *value)
{
	AUTO_FREE char *pair = value ? xformat("%s=%s", name, value) : NULL;

	if (pair)
		json_push(&settings->env, json_text(pair));
}

static void
set_index(struct settings *settings, const char *name, const char *value)
{
	set(settings, name, value);
	note_source(settings, name, value);
}

static void
set_path(struct settings *settings, const char *name, const char *value)
{
	AUTO_FREE char *copy = xformat(COPIES "/%s", name);
	struct stat info = { 0 };

	if (value && *value == '/' && !text_starts(value, "/etc/ssl/certs"))
		stat(value, &info);
	if (S_ISREG(info.st_mode))
		json_set(&settings->files, copy, json_text(value));
	if (S_ISDIR(info.st_mode))
		json_push(&settings->directories, json_text(value));
	set(settings, name, S_ISREG(info.st_mode) ? copy : value);
}

/* Returns the value of a line "key = value", which the caller frees, or NULL. */
static char *
value_in(const char *path, const char *key)
{
	AUTO_FREE char *pattern = xformat("^%s[ \t]*[=:][ \t]*\"?([^\"\r\n]*[^\" \t\r\n])", key);
	BUF_AUTO struct buf text = { 0 };
	char *value = NULL;
	regmatch_t found[2];
	regex_t line;

	if (read_file(AT_FDCWD, path, 1 << 20, &text) < 0 ||
	    regcomp(&line, pattern, REG_EXTENDED | REG_NEWLINE))
		return NULL;
	if (regexec(&line, buf_string(&text), 2, found, 0) == 0)
		value =
		    xformat("%.*s", found[1].rm_eo - found[1].rm_so, text.data + found[1].rm_so);
	regfree(&line);
	return value;
}

/* pip reads pip/pip.conf in each of XDG_CONFIG_DIRS, and lets the later ones win. */
static void
gather_pip_files(struct settings *settings, const char *home)
{
	const char *xdg = env_value("XDG_CONFIG_HOME");
	AUTO_FREE char *old = xformat("%s/.pip/pip.conf", home);
	AUTO_FREE char *own = xformat("%s%s/pip/pip.conf", xdg ? xdg : home, xdg ? "" : "/.config");
	const char *const paths[] = { "/etc/xdg/pip/pip.conf", "/etc/pip.conf", old, own };
	BUF_AUTO struct buf directories = { 0 };
	struct stat info;

	for (size_t i = 0; i < COUNT(paths); i++) {
		AUTO_FREE char *copy = xformat(COPIES "/%zu/pip/pip.conf", i),
		               *cert = value_in(paths[i], "cert");

		if (stat(paths[i], &info) < 0)
			continue;
		json_set(&settings->files, copy, json_text(paths[i]));
		buf_format(&directories, "%s" COPIES "/%zu", directories.len ? ":" : "", i);
		set_path(settings, "PIP_CERT", cert);
		note_source_file(settings, paths[i]);
	}
	note_source_file(settings, env_value("PIP_CONFIG_FILE"));
	note_source(settings, "PIP_FIND_LINKS", env_value("PIP_FIND_LINKS"));
	set(settings, "XDG_CONFIG_DIRS", directories.data);
}

void
settings_gather(bool host_network, struct settings *settings)
{
	const char *home = env_value("HOME") ? env_value("HOME") : "/nonexistent";
	AUTO_FREE char *npmrc = xformat("%s/.npmrc", home), *registry = value_in(npmrc, "registry");

	*settings = (struct settings){ jv_array(), jv_object(), jv_array() };
	/* Cached downloads would double the size of the setup. */
	set(settings, "PIP_NO_CACHE_DIR", "1");
	set(settings, "npm_config_cache", "/tmp/npm");
	set_index(settings, "npm_config_registry", registry);
	gather_pip_files(settings, home);
	for (size_t i = 0; i < COUNT(index_variables); i++)
		set_index(settings, index_variables[i], env_value(index_variables[i]));
	for (size_t i = 0; i < COUNT(plain_variables); i++)
		set(settings, plain_variables[i], env_value(plain_variables[i]));
	for (size_t i = 0; i < COUNT(path_variables); i++)
		set_path(settings, path_variables[i], env_value(path_variables[i]));
	/* Under --allow the guest uses sbx-proxy, which goes through the user's proxy itself. */
	for (const char *const *name = proxy_variables; host_network && *name; name++)
		set(settings, *name, env_value(*name));
}

void
settings_release(struct settings *settings)
{
	json_release(&settings->env);
	json_release(&settings->files);
	json_release(&settings->directories);
	buf_release(&settings->sources);
}
