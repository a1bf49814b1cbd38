/*
 * Tells each package manager in a setup where the user's own downloads from.  Most of their files
 * can hold a token that publishes, so only the settings that are named here are taken from them.
 */
#include <fcntl.h>
#include <regex.h>
#include <string.h>

#include "base/os.h"
#include "base/secrets.h"
#include "base/text.h"
#include "local/local.h"
#include "local/setup/settings.h"

#define FILE_LIMIT (1 << 20)

static const char *const index_variables[] = { "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL",
	"PIP_NO_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL",
	"npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
	"COREPACK_NPM_REGISTRY", "BUNDLE_MIRROR__ALL" };

/* Passwords are left out, so that none is stored, and so that a renewed one runs nothing again. */
static void
note_source(struct settings *settings, const char *name, const char *value)
{
	AUTO_FREE char *safe = value && *value ? without_passwords(value) : NULL;

	fields_add(&settings->sources, name, safe);
}

static void
set_index(struct settings *settings, const char *name, const char *value)
{
	settings_set(settings, name, value);
	note_source(settings, name, value);
}

static void
add_text(struct settings *settings, const char *path, const char *text)
{
	json_set(&settings->texts, path, json_text(text));
	note_source(settings, path, text);
}

/* Gives the guest a file, unless the text is NULL, and a variable that names it. */
static void
add_named_text(struct settings *settings, const char *name, const char *text)
{
	AUTO_FREE char *path = xformat(SETTINGS_COPIES "/%s", name);

	if (!text)
		return;
	add_text(settings, path, text);
	settings_set(settings, name, path);
}

/* Later sandboxes see this file too, so it must hold no password. */
static void
add_lasting_text(struct settings *settings, const char *path, const char *text)
{
	AUTO_FREE char *safe = without_passwords(text);

	if (strcmp(safe, text) == 0)
		add_text(settings, path, text);
}

/* Returns the path beneath the directory that this variable names, or else beneath ~/USUAL. */
static char *
users_path(const char *variable, const char *usual, const char *rest)
{
	const char *given = variable ? env_value(variable) : NULL, *home = env_value("HOME");

	return given ? xformat("%s%s", given, rest)
	             : xformat("%s/%s%s", home ? home : "/nonexistent", usual, rest);
}

/* Returns the file's text, or NULL. */
static char *
text_of(const char *path)
{
	BUF_AUTO struct buf text = { 0 };

	return !path || read_file(AT_FDCWD, path, FILE_LIMIT, &text) < 0
	    ? NULL
	    : xformat("%s", buf_string(&text));
}

static char *
users_text(const char *variable, const char *usual, const char *rest)
{
	AUTO_FREE char *path = users_path(variable, usual, rest);

	return text_of(path);
}

/* Returns the first group of each match, with a newline after it, or NULL if nothing matches. */
static char *
matches(const char *text, const char *pattern)
{
	struct buf all = { 0 };
	regmatch_t found[2];
	regex_t compiled;

	if (!text || regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE))
		return NULL;
	for (int flags = 0; regexec(&compiled, text, 2, found, flags) == 0; flags = REG_NOTBOL) {
		buf_format(&all, "%.*s\n", found[1].rm_eo - found[1].rm_so, text + found[1].rm_so);
		text += found[0].rm_eo;
	}
	regfree(&compiled);
	return all.data;
}

static char *
first_match(const char *text, const char *pattern)
{
	char *all = matches(text, pattern);

	if (all)
		all[strcspn(all, "\n")] = '\0';
	return all;
}

/* Returns the value of a line "key = value", or NULL. */
static char *
value_in(const char *text, const char *key)
{
	AUTO_FREE char *pattern = xformat("^%s[ \t]*[=:][ \t]*\"?([^\"\r\n]*[^\" \t\r\n])", key);

	return first_match(text, pattern);
}

/* pip reads pip/pip.conf in each of XDG_CONFIG_DIRS, and lets the later ones win. */
static void
gather_pip(struct settings *settings)
{
	AUTO_FREE char *old = users_path(NULL, ".pip", "/pip.conf"),
	               *own = users_path("XDG_CONFIG_HOME", ".config", "/pip/pip.conf");
	const char *const paths[] = { "/etc/xdg/pip/pip.conf", "/etc/pip.conf", old, own,
		env_value("PIP_CONFIG_FILE") };
	BUF_AUTO struct buf directories = { 0 };

	for (size_t i = 0; i < COUNT(paths); i++) {
		AUTO_FREE char *copy = xformat(SETTINGS_COPIES "/%zu/pip/pip.conf", i),
		               *text = text_of(paths[i]), *cert = value_in(text, "cert");

		if (!text)
			continue;
		json_set(&settings->files, copy, json_text(paths[i]));
		buf_format(
		    &directories, "%s" SETTINGS_COPIES "/%zu", directories.len ? ":" : "", i);
		settings_set_path(settings, "PIP_CERT", cert);
		note_source(settings, "pip.conf", text);
	}
	settings_set(settings, "XDG_CONFIG_DIRS", directories.data);
	settings_set_path(settings, "PIP_CONFIG_FILE", env_value("PIP_CONFIG_FILE"));
	settings_set_path(settings, "PIP_FIND_LINKS", env_value("PIP_FIND_LINKS"));
	note_source(settings, "PIP_FIND_LINKS", env_value("PIP_FIND_LINKS"));
}

/* A scope's registry needs a file, because a shell drops a variable with such a name. */
static void
gather_npm(struct settings *settings)
{
	AUTO_FREE char *text = users_text("NPM_CONFIG_USERCONFIG", ".npmrc", ""),
	               *registry = value_in(text, "registry"), *cafile = value_in(text, "cafile"),
	               *scopes = matches(text, "^(@[^:= \t]+:registry[ \t]*=[^\r\n]*)");

	set_index(settings, "npm_config_registry", registry);
	settings_set_path(settings, "npm_config_cafile", cafile);
	add_named_text(settings, "npm_config_userconfig", scopes);
}

/* The file is the one that `go env -w` writes. */
static void
gather_go(struct settings *settings)
{
	static const char *const names[] = { "GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB",
		"GONOSUMDB", "GOINSECURE" };
	AUTO_FREE char *text = users_text("XDG_CONFIG_HOME", ".config", "/go/env");

	for (size_t i = 0; i < COUNT(names); i++) {
		AUTO_FREE char *written = value_in(text, names[i]);

		set_index(settings, names[i], env_value(names[i]) ? env_value(names[i]) : written);
	}
}

/*
 * cargo files each crate under its registry's address, so later sandboxes need these settings to
 * find it.  An image may move CARGO_HOME, but cargo also reads each directory above the project.
 */
static void
gather_cargo(struct settings *settings)
{
	AUTO_FREE char *text = users_text("CARGO_HOME", ".cargo", "/config.toml");
	AUTO_FREE char *lines = matches(text,
	    "^[ \t]*(\\[[^]\n]*]|(replace-with|registry|index|protocol)[ \t]*=[ \t]*(\"[^\"\n]*\"|'[^'\n]*'))");
	BUF_AUTO struct buf kept = { 0 };
	const char *table = NULL;
	bool wanted = false;
	char *rest;

	for (char *line = lines ? strtok_r(lines, "\n", &rest) : NULL; line;
	     line = strtok_r(NULL, "\n", &rest))
		if (*line == '[') {
			table = line;
			wanted = text_starts(line, "[source.") || text_starts(line, "[registries.");
		} else if (wanted) {
			buf_format(&kept, "%s\n%s\n", table, line);
			table = "";
		}
	/* Without a registry, a replacement can only be a directory that the guest lacks. */
	if (strstr(buf_string(&kept), "://"))
		add_lasting_text(settings,
		    settings->has_image ? "/.cargo/config.toml" : GUEST_HOME "/.cargo/config.toml",
		    buf_string(&kept));
}

static void
gather_ruby(struct settings *settings)
{
	AUTO_FREE char *gemrc = users_text(NULL, ".gemrc", ""),
	               *sources = matches(gemrc, "^[ \t]*(- +[\"']?https?://[^\r\n]*)"),
	               *list = sources ? xformat(":sources:\n%s", sources) : NULL,
	               *bundler = users_text("BUNDLE_USER_CONFIG", ".bundle/config", ""),
	               *mirrors = matches(bundler, "^(BUNDLE_MIRROR__[^\r\n]*)");

	add_named_text(settings, "GEMRC", list);
	add_named_text(settings, "BUNDLE_USER_CONFIG", mirrors);
}

/* A repository's other keys can hold headers with a token. */
static jv
plain_repository(jv repository)
{
	if (json_has(repository, "url"))
		return json_object("type", jv_copy(json_at(repository, "type")), "url",
		    jv_copy(json_at(repository, "url")));
	if (json_equal(json_key(repository, "packagist.org"), jv_false()))
		return json_object("packagist.org", jv_false());
	return json_equal(repository, jv_false()) ? jv_false() : jv_null();
}

/* Composer reads these only from its home, which is kept. */
static void
gather_composer(struct settings *settings)
{
	AUTO_FREE char *own = users_path("COMPOSER_HOME", ".composer", "/config.json"),
	               *xdg = users_path("XDG_CONFIG_HOME", ".config", "/composer/config.json");
	JSON_AUTO jv given = json_load(AT_FDCWD, own), kept = jv_null();
	BUF_AUTO struct buf text = { 0 };

	if (!json_has(given, ""))
		json_replace(&given, json_load(AT_FDCWD, xdg));
	JSON_EACH_KEY (each, json_at(given, "repositories"))
		json_set(&kept, each.key, plain_repository(each.value));
	JSON_EACH (each, json_at(given, "repositories")) {
		JSON_AUTO jv plain = plain_repository(each.value);

		if (json_has(plain, ""))
			json_push(&kept, json_take(&plain));
	}
	if (!json_length(kept))
		return;

	JSON_AUTO jv config = json_object("repositories", json_take(&kept), "config",
	    json_object("secure-http",
	        jv_bool(!json_equal(json_at(given, "config.secure-http"), jv_false()))));

	json_dump(&text, config);
	add_lasting_text(settings, GUEST_HOME "/.composer/config.json", text.data);
}

/* Blanks the comments and the line ends of an XML text. */
static void
flatten_xml(char *text)
{
	for (char *start, *end = text;
	     (start = strstr(end, "<!--")) && (end = strstr(start, "-->"));)
		memset(start, ' ', end + 3 - start);
	while ((text = strpbrk(text, "\r\n\t")))
		*text = ' ';
}

/* Returns the address of the first mirror that stands in for Maven Central, or NULL. */
static char *
central_mirror(char *text)
{
	flatten_xml(text);
	for (char *start, *end;
	     (start = strstr(text, "<mirror>")) && (end = strstr(start, "</mirror>"));
	     text = end + 1) {
		*end = '\0';

		AUTO_FREE char *covers =
		    matches(start, "(<mirrorOf>([^<]*,)? *(central|(external:)?\\*) *[,<])");

		if (covers && !strstr(start, "!central"))
			return first_match(start, "<url> *([^< ]+)");
	}
	return NULL;
}

/* Sets a variable to a part of a URL in an XML text. */
static void
set_decoded(struct settings *settings, const char *name, char *text)
{
	BUF_AUTO struct buf decoded = { 0 };

	for (char *at = text; (at = strstr(at, "&amp;")); at++)
		memmove(at + 1, at + strlen("&amp;"), strlen(at + strlen("&amp;")) + 1);
	text_decode_url(&decoded, text);
	settings_set(settings, name, buf_string(&decoded));
}

/*
 * Maven writes a mirror's URL into the local repository, which is kept.  So this moves a login from
 * the URL to variables, and returns the settings that use them.
 */
static const char *
take_maven_login(struct settings *settings, char *url)
{
	AUTO_FREE char *login = first_match(url, "://([^/]*)@");

	if (!login)
		return "";

	char *start = strstr(url, "://") + strlen("://"), *host = start + strlen(login) + 1,
	     *password = login + strcspn(login, ":");

	memmove(start, host, strlen(host) + 1);
	if (*password)
		*password++ = '\0';
	set_decoded(settings, "SBX_MAVEN_USER", login);
	set_decoded(settings, "SBX_MAVEN_PASSWORD", password);
	return "<servers><server><id>central</id><username>${env.SBX_MAVEN_USER}</username>"
	       "<password>${env.SBX_MAVEN_PASSWORD}</password></server></servers>";
}

/*
 * Maven uses a download only while it knows the repository that gave it.  So the mirror is named
 * "central", which later sandboxes know.  It finds its settings through Java's user.home.
 */
static void
gather_maven(struct settings *settings)
{
	AUTO_FREE char *text = users_text(NULL, ".m2/settings.xml", ""),
	               *url = text ? central_mirror(text) : NULL;

	if (!url)
		return;

	const char *servers = take_maven_login(settings, url);
	AUTO_FREE char *mirror = xformat("<settings>%s<mirrors><mirror><id>central</id>"
	                                 "<mirrorOf>central</mirrorOf><url>%s</url>"
	                                 "</mirror></mirrors></settings>\n",
	    servers, url);

	add_text(settings, SETTINGS_COPIES "/.m2/settings.xml", mirror);
	settings_set(settings, "MAVEN_USER_HOME", GUEST_HOME "/.m2");
	settings_set(settings, "MAVEN_OPTS",
	    "-Duser.home=" SETTINGS_COPIES " -Dmaven.repo.local=" GUEST_HOME "/.m2/repository");
}

/* cpanm's other options may name directories of the host. */
static void
gather_cpanm(struct settings *settings)
{
	AUTO_FREE char *options = matches(
	    env_value("PERL_CPANM_OPT"), "(--mirror-only|(--mirror|--from|-M)[ =]+https?://[^ ]+)");

	for (char *at = options; at && (at = strchr(at, '\n'));)
		*at = ' ';
	set_index(settings, "PERL_CPANM_OPT", options);
}

void
indexes_gather(struct settings *settings)
{
	gather_pip(settings);
	gather_npm(settings);
	gather_go(settings);
	gather_cargo(settings);
	gather_ruby(settings);
	gather_composer(settings);
	gather_maven(settings);
	gather_cpanm(settings);
	for (size_t i = 0; i < COUNT(index_variables); i++)
		set_index(settings, index_variables[i], env_value(index_variables[i]));
}
