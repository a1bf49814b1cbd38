#include "llm/provider.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/os.h"
#include "base/text.h"
#include "config/dotenv.h"
#include "config/paths.h"
#include "llm/address.h"

static jv table;

/* Trims the value, because pasting or a file with CRLF can leave white space around it. */
char *
provider_setting(const char *flag, const char *variable)
{
	const char *value = flag ? flag : env_value(variable);

	return value && !text_is_blank(value) ? text_trim(value, strlen(value)) : NULL;
}

bool
provider_is(const struct provider *provider, const char *field)
{
	return json_equal(json_at(provider->row, field), jv_true());
}

static bool
is_set(const char *variable)
{
	return env_value(variable) && !text_is_blank(env_value(variable));
}

/* Returns the first of the row's key variables that passes the test, or NULL. */
static const char *
key_variable(jv row, bool (*test)(const char *variable))
{
	JSON_EACH (each, json_at(row, "keys"))
		if (test(json_string(each.value, "")))
			return json_string(each.value, "");
	return NULL;
}

/* Returns the row's base URL, as changed by its address variable, or "" if it has neither. */
static char *
own_address(jv row)
{
	AUTO_FREE char *server = provider_setting(NULL, json_string(row, "origin"));

	return server ? address_on(row, server) : xformat("%s", json_string(row, "base_url"));
}

static bool
serves(jv row, const char *url)
{
	AUTO_FREE char *own = own_address(row);

	return address_is_under(url, own);
}

static int
find_named(const char *name, struct provider *provider, struct error *err)
{
	BUF_AUTO struct buf names = { 0 };

	JSON_EACH_KEY (each, table) {
		if (strcasecmp(each.key, name) == 0) {
			provider->name = each.key;
			return 0;
		}
		buf_format(&names, "%s%s", names.len ? ", " : "", each.key);
	}
	return fail(err, "usage", "--provider or SBX_PROVIDER is '%.100s', which is none of: %s",
	    name, buf_string(&names));
}

/*
 * Returns the row that serves the URL, or NULL.  Local rows never match, since any server may use
 * their ports.  A key that is given in OpenAI's way asks for OpenAI's protocol, so a row that has
 * another protocol then does not match.  But the vendor's own key outranks OPENAI_API_KEY for a URL
 * from --base-url, because that OPENAI_API_KEY was set for another server.
 */
static const char *
find_at(const char *url, bool url_is_flag, const char *api_key)
{
	JSON_EACH_KEY (each, table) {
		bool own_key_wins = url_is_flag && key_variable(each.value, is_set);
		bool as_openai = api_key || (is_set("OPENAI_API_KEY") && !own_key_wins);

		if (serves(each.value, url) && !json_has(each.value, "local") &&
		    !(as_openai && json_has(each.value, "protocol")))
			return each.key;
	}
	return NULL;
}

/* Returns the row whose keys start as this one does, or else OpenAI's. */
static const char *
find_by_prefix(const char *api_key)
{
	JSON_EACH_KEY (each, table)
		if (*json_string(each.value, "key_prefix") &&
		    text_starts(api_key, json_string(each.value, "key_prefix")))
			return each.key;
	return "openai";
}

/*
 * Returns the row whose key equals api_key, or with NULL the first row whose key is set.  A key
 * that --dotenv withheld still counts, so that the task does not go to another vendor.
 */
static const char *
find_by_key(const char *api_key)
{
	JSON_EACH_KEY (each, table) {
		const char *variable = key_variable(each.value, is_set);

		if (api_key ? variable && strcmp(env_value(variable), api_key) == 0
		            : variable || key_variable(each.value, dotenv_withheld))
			return each.key;
	}
	return api_key ? find_by_prefix(api_key) : "openai";
}

static int
choose_address(struct provider *provider, const char *url, bool moves_row, struct error *err)
{
	if (!url)
		provider->base_url = own_address(provider->row);
	else
		provider->base_url =
		    moves_row ? address_on(provider->row, url) : xformat("%s", url);
	if (!*provider->base_url)
		return fail(err, "usage", "provider '%s' has no address; set %s", provider->name,
		    provider->address_setting);
	return 0;
}

static char *
explain_unsent(const struct provider *provider, bool as_openai)
{
	const char *own = key_variable(provider->row, is_set);
	const char *withheld = key_variable(provider->row, dotenv_withheld);

	if (as_openai && dotenv_withheld("OPENAI_API_KEY"))
		withheld = "OPENAI_API_KEY";
	if (dotenv_withheld("SBX_API_KEY"))
		withheld = "SBX_API_KEY";
	if (withheld)
		return xformat("%s was not sent, since " DOTENV_WITHHELD_BECAUSE, withheld);
	if (own && json_has(provider->row, "origin"))
		return xformat("%s was not sent, since it goes only to %s; to send it here, put "
		               "this address in %s",
		    own, provider->name, json_string(provider->row, "origin"));
	JSON_EACH_KEY (each, table)
		if (key_variable(each.value, is_set))
			return xformat("%s was not sent, since it goes only to %s",
			    key_variable(each.value, is_set), each.key);
	return NULL;
}

/* as_openai is true if OPENAI_API_KEY may be sent to this address. */
static void
choose_key(struct provider *provider, const char *api_key, bool as_openai)
{
	AUTO_FREE char *home = own_address(provider->row);
	const char *first = json_string(json_item(json_at(provider->row, "keys"), 0), "");
	const char *own = key_variable(provider->row, is_set);
	bool local = provider_is(provider, "local");
	bool at_home = local || !*home || address_is_under(provider->base_url, home);

	provider->needs_key = *first && at_home && !local;
	if (api_key)
		provider->key_setting = "--api-key";
	else if (own && at_home)
		provider->key_setting = own;
	else if (as_openai && (is_set("OPENAI_API_KEY") || !provider->needs_key))
		provider->key_setting = "OPENAI_API_KEY";
	else
		provider->key_setting = *first && at_home ? first : "SBX_API_KEY";
	provider->key = provider_setting(api_key, provider->key_setting);
	if (provider->key)
		return;
	provider->key = xformat("%s", "");
	provider->unsent = api_key ? NULL : explain_unsent(provider, as_openai);
	if (provider->unsent && !at_home && !as_openai)
		say("warning: %s", provider->unsent);
}

int
provider_choose(const struct provider_flags *flags, struct provider *provider, struct error *err)
{
	/* A script passes its own --api-key in SBX_API_KEY, to keep the key out of argv. */
	const char *api_key = flags->api_key ? flags->api_key : env_value("SBX_API_KEY");
	AUTO_FREE char *name = provider_setting(flags->name, "SBX_PROVIDER");

	if (share_table("providers.json", &table, err) < 0 ||
	    (name && find_named(name, provider, err) < 0))
		return -1;

	/* Naming another provider turns the OPENAI_ variables off. */
	bool other = name && strcmp(provider->name, "openai") != 0;
	AUTO_FREE char *url = provider_setting(flags->base_url, other ? "" : "OPENAI_BASE_URL");

	if (!name)
		provider->name =
		    url ? find_at(url, flags->base_url, api_key) : find_by_key(api_key);
	provider->row = provider->name ? json_key(table, provider->name) : jv_null();

	bool is_openai = provider->name && strcmp(provider->name, "openai") == 0;
	bool as_openai = !other && (url || is_openai);
	bool own_model = json_has(provider->row, "model_variable") || other;

	provider->model_variable = own_model && !(as_openai && is_set("OPENAI_MODEL"))
	    ? json_string(provider->row, "model_variable")
	    : "OPENAI_MODEL";
	if (as_openai)
		provider->address_setting =
		    flags->base_url ? "--base-url or OPENAI_BASE_URL" : "OPENAI_BASE_URL";
	else if (!url && json_has(provider->row, "origin"))
		provider->address_setting = json_string(provider->row, "origin");
	else
		provider->address_setting = "--base-url";
	if (choose_address(provider, url, other && json_has(provider->row, "origin"), err) < 0)
		return -1;
	choose_key(provider, api_key, as_openai);
	return 0;
}
