#include "llm/task/briefing.h"

#include <string.h>

#include "base/text.h"
#include "llm/task/evidence.h"
#include "llm/task/redact.h"
#include "sandbox/names.h"
#include "sandbox/upload.h"

#define FILES_NAMED 150 /* of each directory */
#define FILES_ROOM 8000
#define ORIGINAL_ROOM 64000
#define LIST_ROOM 2000

/* Receives an upload as a sandbox would, but keeps only the file that the program will replace. */
struct original_finder {
	struct tree_sink sink;
	const char *root, *wanted;
	struct buf *text;
	long long root_size;
};

static int
find_original(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct original_finder *finder = (struct original_finder *)sink;
	AUTO_FREE char *path = sbx_join(finder->root, entry->path);

	(void)err;
	if (!*entry->path)
		finder->root_size = entry->size;
	if (entry->type == TREE_DIRECTORY)
		return upload_is_generated(entry->path) ? TREE_SKIP : 0;
	if (strcmp(path, finder->wanted) != 0 || entry->size > 16 << 20)
		return TREE_SKIP;
	buf_resize(finder->text, 0);
	return 0;
}

static int
keep_original(struct tree_sink *sink, const char *bytes, size_t len, struct error *err)
{
	(void)err;
	buf_add(((struct original_finder *)sink)->text, bytes, len);
	return 0;
}

int
briefing_gather(struct briefing *briefing, jv record, const char *file, struct error *err)
{
	const struct sandbox_facts *facts = briefing->facts;
	AUTO_FREE char *wanted = sbx_plain_path(file);

	if (facts->net && strcmp(facts->net, "none") != 0 && strcmp(facts->net, "open") != 0)
		return fail(err, "usage", "--net needs none or open, not '%.100s'", facts->net);
	if (strcmp(file, json_string(record, "solution.file")) != 0)
		buf_add_string(
		    &briefing->original, json_string(record_file_text(record, file), ""));
	for (size_t i = 0; i < facts->host_paths.count; i++) {
		UPLOAD_AUTO struct upload upload =
		    upload_of(facts->host_paths.at[i], &facts->excluded);
		AUTO_FREE char *root = sbx_copy_name(facts->host_paths.at[i]);
		struct original_finder finder = { { find_original, keep_original }, root, wanted,
			&briefing->original };

		upload.quiet = true;
		if (upload.source.feed(&upload.source, &finder.sink, err) < 0)
			return -1;
		upload.size = finder.root_size;
		json_push(&briefing->uploads, upload_item(&upload, root, FILES_NAMED));
	}
	return 0;
}

/* Sets key to a list of the option's values, or of `otherwise` if the option was not given. */
static void
set_list(jv *values, const char *key, const struct strvec *given, jv otherwise)
{
	JSON_AUTO jv words = given->count ? json_strings(given) : jv_copy(otherwise);
	BUF_AUTO struct buf list = { 0 };

	JSON_EACH (word, words)
		buf_format(&list, "%s%s", word.index ? ", " : "", json_string(word.value, ""));
	evidence_set(values, key, list.data, list.len, LIST_ROOM);
}

/* Lists only the variables' names, since a value may be a secret. */
static void
set_variables(jv *values, const struct sandbox_facts *facts, jv record)
{
	JSON_AUTO jv names = jv_array();

	for (size_t i = 0; i < facts->variables.count; i++)
		json_push(&names,
		    json_bytes(facts->variables.at[i], strcspn(facts->variables.at[i], "=")));
	JSON_EACH_KEY (each, json_at(record, "exec.env"))
		json_push(&names, json_text(each.key));
	set_list(values, "variables", &(struct strvec){ 0 }, names);
}

static void
set_network(jv *values, const struct sandbox_facts *facts, jv record)
{
	bool told = facts->net || facts->hosts.count;
	const char *kind = facts->hosts.count ? "allow"
	    : facts->net                      ? facts->net
	                                      : json_string(record, "sandbox.guards.net");

	json_set(values, "network", jv_bool(*kind && strcmp(kind, "none") != 0));
	set_list(
	    values, "hosts", &facts->hosts, told ? jv_null() : json_at(record, "sandbox.allow"));
}

void
briefing_machine(const struct briefing *briefing, jv record, jv *values)
{
	const struct sandbox_facts *facts = briefing->facts;
	BUF_AUTO struct buf line = { 0 };

	if (facts->setup)
		redact_shell_line(&line, facts->setup);
	evidence_set(values, "setup", line.data, line.len, LIST_ROOM);
	set_list(values, "outputs", &facts->outputs, jv_null());
	set_list(values, "mounts", &facts->mounts, jv_null());
	set_variables(values, facts, record);
	set_network(values, facts, record);
}

void
briefing_values(
    const struct briefing *briefing, jv record, const char *file, int shrink_level, jv *values)
{
	const struct sandbox_facts *facts = briefing->facts;
	BUF_AUTO struct buf files = { 0 };
	JSON_AUTO jv seen = jv_object();

	evidence_files(&files, json_at(record, "files"), file, &seen);
	evidence_files(&files,
	    facts->host_paths.count ? briefing->uploads : json_at(record, "written"), file, &seen);
	evidence_set(values, "files", files.data, files.len, FILES_ROOM >> shrink_level);
	evidence_set(values, "original", briefing->original.data,
	    strlen(buf_string(&briefing->original)), ORIGINAL_ROOM >> shrink_level);
	briefing_machine(briefing, record, values);
}

void
briefing_release(struct briefing *briefing)
{
	json_release(&briefing->uploads);
	buf_release(&briefing->original);
}
