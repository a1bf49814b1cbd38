/* Gathers what a setup needs to download as the user does: proxies, certificates and indexes. */
#include "local/setup/settings.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"
#include "config/paths.h"
#include "local/local.h"
#include "sandbox/names.h"

static const char *const plain_variables[] = { "PIP_TRUSTED_HOST", "PIP_TIMEOUT",
	"PIP_DEFAULT_TIMEOUT", "PIP_RETRIES" };

static const char *const bundle_variables[] = { "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE",
	"CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
	"COMPOSER_CAFILE" };

void
settings_set(struct settings *settings, const char *name, const char *value)
{
	AUTO_FREE char *pair = value ? xformat("%s=%s", name, value) : NULL;

	if (pair)
		json_push(&settings->env, json_text(pair));
}

void
settings_set_path(struct settings *settings, const char *name, const char *value)
{
	bool is_systems = value && sbx_path_beneath(value, "/etc/ssl/certs");
	struct stat info = { 0 };

	/* Only a guest without an image sees the host's certificates where they are. */
	if (value && *value == '/' && (settings->has_image || !is_systems))
		stat(value, &info);
	if (S_ISREG(info.st_mode)) {
		AUTO_FREE char *copy = xformat(SETTINGS_COPIES "/host%s", value);

		json_set(&settings->files, copy, json_text(value));
		settings_set(settings, name, copy);
		return;
	}
	/* A mount there would keep the image from installing its own.  The bundle has the same
	 * ones. */
	if (S_ISDIR(info.st_mode) && !is_systems)
		json_push(&settings->directories, json_text(value));
	settings_set(settings, name, value);
}

/* An image lacks the certificates that this machine adds, and may have none at all. */
static void
gather_certificates(struct settings *settings)
{
	const char *usual = !settings->has_image ? NULL
	    : env_value("SSL_CERT_FILE")         ? env_value("SSL_CERT_FILE")
	    : access(CA_BUNDLE, R_OK) == 0       ? CA_BUNDLE
	                                         : NULL;

	for (size_t i = 0; i < COUNT(bundle_variables); i++) {
		const char *given = env_value(bundle_variables[i]);

		settings_set_path(settings, bundle_variables[i], given ? given : usual);
	}
	settings_set_path(settings, "SSL_CERT_DIR", env_value("SSL_CERT_DIR"));
	settings_set_path(settings, "PIP_CERT", env_value("PIP_CERT"));
}

static void
watch_pip(struct settings *settings)
{
	AUTO_FREE char *script = path_installed("share/sbx/guest/pip/sitecustomize.py");

	/* A local sandbox needs nothing else of share/, so the tools may have been copied without
	 * it. */
	if (access(script, R_OK) < 0)
		return;
	json_set(&settings->files, SETTINGS_COPIES "/python/sitecustomize.py", json_text(script));
	settings_set(settings, "PYTHONPATH", SETTINGS_COPIES "/python");
}

/* Of two values for one variable, the later one wins. */
void
settings_gather(bool host_network, bool has_image, struct settings *settings)
{
	*settings = (struct settings){ jv_array(), jv_object(), jv_object(), jv_array(),
		.has_image = has_image };
	/* Cached downloads would double the size of the setup. */
	settings_set(settings, "PIP_NO_CACHE_DIR", "1");
	settings_set(settings, "npm_config_cache", "/tmp/npm");
	settings_set(settings, "COMPOSER_CACHE_DIR", "/tmp/composer");
	settings_set(settings, "PERL_CPANM_HOME", "/tmp/cpanm");
	/* Java ignores HOME, so root would install where no later guest looks. */
	if (has_image)
		settings_set(settings, "MAVEN_OPTS", "-Duser.home=" GUEST_HOME);
	else
		watch_pip(settings);
	indexes_gather(settings);
	gather_certificates(settings);
	for (size_t i = 0; i < COUNT(plain_variables); i++)
		settings_set(settings, plain_variables[i], env_value(plain_variables[i]));
	/* Under --allow the guest uses sbx-proxy, which goes through the user's proxy itself. */
	for (const char *const *name = proxy_variables; host_network && *name; name++)
		settings_set(settings, *name, env_value(*name));
}

void
settings_release(struct settings *settings)
{
	json_release(&settings->env);
	json_release(&settings->files);
	json_release(&settings->texts);
	json_release(&settings->directories);
	buf_release(&settings->sources);
}
