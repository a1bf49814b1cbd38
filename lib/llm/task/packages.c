#include "llm/task/packages.h"

#include <string.h>

#include "lang/packages.h"
#include "lang/table.h"
#include "llm/answer/mentions.h"

int
install_find_language(
    const char *name, const char *repo, struct language *language, struct error *err)
{
	STRVEC_AUTO struct strvec projects = { 0 };

	if (!name && repo && table_find_projects(repo, &projects, err) < 0)
		return -1;
	for (size_t i = 0; i + 1 < projects.count && !name; i++) {
		LANGUAGE_AUTO struct language each = { 0 };

		if (language_find_entry(projects.at[i], NULL, &each, err) < 0)
			return -1;
		name = json_has(each.entry, "packages") ? projects.at[i] : NULL;
	}
	if (!name && projects.count)
		name = projects.at[projects.count - 1];
	if (language_find_entry(name, NULL, language, err) < 0)
		return -1;
	if (packages_require(language, err) == 0)
		return 0;
	return projects.count && error_is(err, "unsupported")
	    ? fail(err, "unsupported", "%s, or name another --language", err->message)
	    : -1;
}

void
install_values(const struct language *language, jv record, jv *values)
{
	jv entry = language ? language->entry : jv_null();
	jv comment = json_item(json_at(entry, "syntax.comments"), 0);
	const char *sign = json_string(entry, "packages.missing");
	BUF_AUTO struct buf names = { 0 };

	if (language)
		packages_join(&names, packages_of(record, language));
	json_set(values, "install", json_text(json_string(entry, "packages.example")));
	json_set(values, "comment", json_text(json_string(comment, "open")));
	json_set(values, "installed", json_text(buf_string(&names)));
	json_set(values, "lacks_package",
	    jv_bool(*sign &&
	        (strstr(json_string(record, "result.stderr"), sign) ||
	            strstr(json_string(record, "result.stdout"), sign))));
}

/* Names from earlier replies stay, since a model seldom repeats what has been installed. */
int
install_take_names(
    const struct language *language, const char *reply, bool edits, jv *record, struct error *err)
{
	LANGUAGE_AUTO struct language shell = { 0 };
	ANSWER_AUTO struct answer answer = { 0 };
	JSON_AUTO jv names = jv_copy(packages_of(*record, language));
	int before = json_length(names);

	/* Edits quote the project's files, whose own advice is no request.  So only commands count.
	 */
	if (edits &&
	    (language_find("shell", NULL, &shell, err) < 0 ||
	        language_load_patterns(&shell, err) < 0))
		return -1;
	if (answer_read(&answer, reply, edits ? &shell : language, err) < 0)
		return -1;
	mentions_find(&answer, language, edits, &names);
	json_set(record, "sbx_packages",
	    json_length(names)
	        ? json_object("language", json_text(language->name), "names", jv_copy(names))
	        : jv_null());
	return json_length(names) > before;
}
