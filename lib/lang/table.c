#include "lang/table.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "config/paths.h"

#define TABLE "languages.json"

/* These are read once, and used only under the lock, because jq counts references without one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jv shipped, theirs;

static bool
is_listed(jv list, const char *word)
{
	JSON_EACH (each, list)
		if (strcasecmp(json_string(each.value, ""), word) == 0)
			return true;
	return false;
}

bool
entry_has_name(const char *name, jv entry, const char *wanted)
{
	return strcasecmp(name, wanted) == 0 || is_listed(json_at(entry, "aliases"), wanted);
}

bool
entry_has_ending(jv entry, const char *file)
{
	const char *ending = strrchr(file, '.');

	return ending && is_listed(json_at(entry, "endings"), ending);
}

/* Returns the entry with the user's fields.  None of our commands may take the place of theirs. */
static jv
merged(const char *name)
{
	jv entry = jv_copy(json_key(shipped, name)), own = json_key(theirs, name);

	if (json_has(own, "command")) {
		json_delete(&entry, "build");
		json_delete(&entry, "run");
	}
	if (json_has(own, "command") || json_has(own, "build") || json_has(own, "run")) {
		json_delete(&entry, "shown");
		json_delete(&entry, "needs");
	}
	if (json_has(own, "run"))
		json_delete(&entry, "command");
	/* Our opening is recognised by our first pattern for the head. */
	if (json_has(own, "head"))
		json_delete(&entry, "opening");
	json_merge(&entry, own);
	return entry;
}

static const char *
search(jv table, const char *wanted, const char *file)
{
	JSON_EACH_KEY (each, table)
		if (wanted ? entry_has_name(each.key, each.value, wanted)
		           : entry_has_ending(each.value, file ? file : ""))
			return each.key;
	return NULL;
}

/* The user's language keeps its name and its endings when a later release ships one with the same.
 */
static const char *
choose(const char *wanted, const char *file)
{
	const char *name = search(theirs, wanted, file);

	if (name)
		return name;
	name = search(shipped, wanted, file);

	JSON_AUTO jv entry = name ? merged(name) : jv_null();

	if (name && (wanted ? entry_has_name(name, entry, wanted) : entry_has_ending(entry, file)))
		return name;
	return wanted ? NULL : LANGUAGE_DEFAULT;
}

static int
fail_unknown(const char *wanted, struct error *err)
{
	BUF_AUTO struct buf known = { 0 };
	JSON_AUTO jv all = jv_copy(shipped);

	json_merge(&all, theirs);
	JSON_EACH_KEY (each, all)
		buf_format(&known, "%s%s", known.len ? ", " : "", each.key);
	return fail(err, "unsupported",
	    "there is no language '%.100s'; use %s, or add it to " TABLE, wanted,
	    buf_string(&known));
}

static int
load(struct error *err)
{
	if (json_is(shipped, JSON_OBJECT) || share_layers(TABLE, &shipped, &theirs, err) == 0)
		return 0;
	json_release(&shipped);
	return -1;
}

static int
find_text(
    const char *wanted, const char *file, const char **name, struct buf *text, struct error *err)
{
	if (load(err) < 0)
		return -1;
	if (!(*name = choose(wanted, file)))
		return fail_unknown(wanted, err);

	JSON_AUTO jv entry = merged(*name);

	json_dump(text, entry);
	return 0;
}

int
table_find(const char *wanted, const char *file, const char **name, jv *entry, struct error *err)
{
	BUF_AUTO struct buf text = { 0 };

	pthread_mutex_lock(&lock);

	int status = find_text(wanted, file, name, &text, err);

	pthread_mutex_unlock(&lock);
	return status < 0 ? -1 : json_parse(text.data, text.len, entry, err);
}

static bool
has_marker(const char *directory, jv entry)
{
	JSON_EACH (marker, json_at(entry, "project")) {
		AUTO_FREE char *path = xformat("%s/%s", directory, json_string(marker.value, ""));

		if (access(path, F_OK) == 0)
			return true;
	}
	return false;
}

static void
add_projects(const char *directory, struct strvec *names)
{
	JSON_EACH_KEY (each, theirs)
		if (has_marker(directory, each.value))
			strvec_add(names, each.key);
	JSON_EACH_KEY (each, shipped)
		if (!json_has(json_key(theirs, each.key), "project") &&
		    has_marker(directory, each.value))
			strvec_add(names, each.key);
}

int
table_find_projects(const char *directory, struct strvec *names, struct error *err)
{
	pthread_mutex_lock(&lock);

	int status = load(err);

	if (status == 0)
		add_projects(directory, names);
	pthread_mutex_unlock(&lock);
	return status;
}

bool
table_is_default(const char *name)
{
	return strcmp(name, LANGUAGE_DEFAULT) == 0 && !share_is_overridden(TABLE);
}
