#include "ops/toolchains.h"

#include <string.h>
#include <sys/stat.h>

#include "lang/installed.h"
#include "lang/table.h"

/* Adds a copy of the string, unless the list has it. */
static void
add_once(struct toolchains *toolchains, struct strvec *list, const char *string)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->at[i], string) == 0)
			return;

	jv copy = json_text(string);

	strvec_add(list, json_string(copy, ""));
	json_push(&toolchains->strings, copy);
}

static void
add_pairs(struct toolchains *toolchains, struct strvec *list, jv object)
{
	JSON_EACH_KEY (each, object) {
		AUTO_FREE char *pair = xformat("%s=%s", each.key, json_string(each.value, ""));

		add_once(toolchains, list, pair);
	}
}

static int
add_language(struct toolchains *toolchains, const char *name, const char *file, bool sees_host,
    struct error *err)
{
	LANGUAGE_AUTO struct language language = { 0 };

	/* Most records are in the default language, which needs nothing.  This spares them the
	 * table. */
	if (name && table_is_default(name))
		return 0;
	if (language_find_entry(name, file, &language, err) < 0)
		return -1;

	JSON_AUTO jv found = sees_host ? installed_toolchain(&language) : jv_null();

	add_pairs(toolchains, &toolchains->env, json_at(language.entry, "env"));
	add_pairs(toolchains, &toolchains->programs, json_at(found, "programs"));
	JSON_EACH (path, json_at(found, "mounts"))
		add_once(toolchains, &toolchains->mounts, json_string(path.value, ""));
	if (json_has(found, "prepare") && !toolchains->prepare) {
		toolchains->prepare = json_string(found, "prepare");
		json_push(&toolchains->strings, json_take(&found));
	}
	return 0;
}

/* A record may name a language of another machine's table, or use the key for something else. */
static int
add_if_known(struct toolchains *toolchains, const char *name, const char *file, bool sees_host,
    struct error *err)
{
	int status = add_language(toolchains, name, file, sees_host, err);

	return status < 0 && error_is(err, "unsupported") ? 0 : status;
}

/* The next attempt may be in another language than the solution so far, so both count. */
static int
add_from_record(struct toolchains *toolchains, jv record, bool sees_host, struct error *err)
{
	const char *solved = json_string(record, "solution.language"),
	           *asked = json_string(record, "language"), *file = json_string(record, "file");

	if (*solved && add_if_known(toolchains, solved, NULL, sees_host, err) < 0)
		return -1;
	if (*asked)
		return add_if_known(toolchains, asked, NULL, sees_host, err);
	if (!*file || (*solved && strcmp(file, json_string(record, "solution.file")) == 0))
		return 0;
	return add_if_known(toolchains, NULL, file, sees_host, err);
}

static int
add_project(struct toolchains *toolchains, const char *directory, bool sees_host, struct error *err)
{
	STRVEC_AUTO struct strvec names = { 0 };

	if (table_find_projects(directory, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (add_language(toolchains, names.at[i], NULL, sees_host, err) < 0)
			return -1;
	return 0;
}

static int
add_named(struct toolchains *toolchains, const char *name, bool sees_host, struct error *err)
{
	bool is_path = strpbrk(name, "./");
	struct stat info;

	if (is_path && stat(name, &info) == 0 && S_ISDIR(info.st_mode))
		return add_project(toolchains, name, sees_host, err);
	return add_language(toolchains, is_path ? NULL : name, name, sees_host, err);
}

int
toolchains_add(struct toolchains *toolchains, jv record, const struct strvec *names,
    const char *project, bool sees_host, struct sbx_spec *spec, struct error *err)
{
	bool heeds_record = true;

	for (size_t i = 0; i < names->count; i++)
		if (strcmp(names->at[i], "none") == 0)
			heeds_record = false;
		else if (add_named(toolchains, names->at[i], sees_host, err) < 0)
			return -1;
	if ((project && add_project(toolchains, project, sees_host, err) < 0) ||
	    (heeds_record && add_from_record(toolchains, record, sees_host, err) < 0))
		return -1;
	/* The user's variables come last, so that they win. */
	for (size_t i = 0; i < spec->env.count; i++)
		strvec_add(&toolchains->env, spec->env.at[i]);
	for (size_t i = 0; i < spec->mounts.count; i++)
		strvec_add(&toolchains->mounts, spec->mounts.at[i]);
	spec->env = toolchains->env;
	spec->mounts = toolchains->mounts;
	spec->programs = toolchains->programs;
	return 0;
}

void
toolchains_release(struct toolchains *toolchains)
{
	strvec_release(&toolchains->env);
	strvec_release(&toolchains->mounts);
	strvec_release(&toolchains->programs);
	json_release(&toolchains->strings);
}
