#include "config/dotenv-keys.h"

#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "config/paths.h"

/* This variable lists the withheld keys between blanks, so that a child can explain their loss. */
#define WITHHELD "SBX_KEYS_WITHHELD"

#define LIST(...) list((const char *[]){ __VA_ARGS__, NULL })
static jv
list(const char *const *names)
{
	jv array = jv_array();

	for (; names && *names; names++)
		if (**names)
			json_push(&array, json_text(*names));
	return array;
}

static void
add_service(jv *services, const char *default_url, jv addresses, jv keys, jv others)
{
	json_push(services,
	    json_object("default_url", json_text(default_url), "addresses", addresses, "keys", keys,
	        "others", others));
}

/*
 * SBX_API_KEY is sent to any model provider, so it counts among the keys of each.  The exception is
 * a key from the command line, which sbx-loop marks with SBX_API_KEY_IS_FLAG.
 */
static jv
model_keys(jv row)
{
	jv keys = LIST(env_value("SBX_API_KEY_IS_FLAG") ? "" : "SBX_API_KEY");

	JSON_EACH (each, json_at(row, "keys"))
		json_push(&keys, jv_copy(each.value));
	return keys;
}

int
dotenv_services(const struct service *const *clouds, jv *services, struct error *err)
{
	JSON_AUTO jv providers = jv_null();

	if (share_table("providers.json", &providers, err) < 0)
		return -1;
	JSON_EACH_KEY (each, providers)
		add_service(services, json_string(each.value, "base_url"),
		    LIST(strcmp(each.key, "openai") == 0 ? "OPENAI_BASE_URL" : "",
		        json_string(each.value, "origin")),
		    model_keys(each.value), LIST(json_string(each.value, "model_variable")));
	add_service(services, "", LIST("SBX_PROVIDER"), model_keys(jv_null()),
	    LIST("SBX_FORMAT", "SBX_SMALL_MODEL", "SBX_BACKEND"));
	for (; *clouds; clouds++)
		add_service(services, (*clouds)->default_url, list((*clouds)->url_variables),
		    list((*clouds)->key_variables), list((*clouds)->other_variables));
	return 0;
}

jv
dotenv_names(jv services)
{
	jv names = jv_object();

	JSON_EACH (service, services)
		JSON_EACH_KEY (field, service.value)
			JSON_EACH (name, field.value)
				json_set(&names, json_string(name.value, ""), jv_true());
	/* A file may not set SBX_API_KEY: it would override a flag, and go to any provider. */
	json_delete(&names, "SBX_API_KEY");
	return names;
}

/* Returns the value that a variable will have once the file's variables are set, or "". */
static const char *
value_with(jv variables, const char *name)
{
	const char *value = json_has(json_key(variables, name), "")
	    ? json_string(json_key(variables, name), "")
	    : env_value(name);

	return value && !text_is_blank(value) ? value : "";
}

static const char *
address_with(jv variables, jv service)
{
	JSON_EACH (each, json_at(service, "addresses"))
		if (*value_with(variables, json_string(each.value, "")))
			return value_with(variables, json_string(each.value, ""));
	return json_string(service, "default_url");
}

/*
 * Whether the file changes the service's address.  The new address may omit the end of the path, as
 * ANTHROPIC_BASE_URL omits /v1.
 */
static bool
is_moved(jv service, jv variables)
{
	const char *before = address_with(jv_null(), service);
	const char *after = address_with(variables, service);
	size_t len = strlen(after);

	while (len > 0 && after[len - 1] == '/')
		len--;
	return strncmp(before, after, len) != 0 || !strchr("/", before[len]);
}

static bool
has_key(jv service, jv variables)
{
	JSON_EACH (each, json_at(service, "keys"))
		if (*json_string(json_key(variables, json_string(each.value, "")), ""))
			return true;
	return false;
}

static void
note_withheld(const char *key, const char *path)
{
	AUTO_FREE char *names = xformat("%s %s ", value_with(jv_null(), WITHHELD), key);

	setenv(WITHHELD, names, 1);
	say("warning: %s is not sent to the address in '%s', since " DOTENV_WITHHELD_BECAUSE, key,
	    path);
}

void
dotenv_withhold_keys(jv services, jv variables, const char *path)
{
	JSON_EACH (service, services) {
		if (!is_moved(service.value, variables))
			continue;
		JSON_EACH (each, json_at(service.value, "keys")) {
			const char *key = json_string(each.value, "");

			if (*value_with(variables, key) && !has_key(service.value, variables))
				note_withheld(key, path);
			unsetenv(key);
		}
	}
}

bool
dotenv_withheld(const char *variable)
{
	AUTO_FREE char *word = xformat(" %s ", variable);

	return strstr(value_with(jv_null(), WITHHELD), word);
}
