#include "llm/task/briefing.h"

#include <string.h>

#include "base/text.h"
#include "check/suite.h"
#include "llm/task/evidence.h"
#include "llm/task/redact.h"
#include "sandbox/names.h"
#include "sandbox/upload.h"

#define FILES_NAMED 150 /* of each directory */
#define FILES_ROOM 8000
#define ORIGINAL_ROOM 64000
#define LIST_ROOM 2000

static struct strvec host_paths, outputs, hosts, mounts, variables;
static const char *setup, *net;

const struct cli_option briefing_options[] = {
	{ "put", 0, "PATH", "tell the model that this host path is copied in",
	    .list = &host_paths },
	{ "get", 0, "PATH", "tell it that the program must write this", .list = &outputs },
	{ "setup", 0, "CMD", "tell it that CMD has prepared the sandbox", .string = &setup },
	{ "net", 0, "none|open", "tell it whether there is a network", .string = &net },
	{ "allow", 0, "HOST[:PORT]", "tell it that this host can be reached", .list = &hosts },
	{ "mount", 0, "PATH", "tell it that this path can be read", .list = &mounts },
	{ "env", 0, "NAME", "tell it that this variable is set", .list = &variables },
	{ 0 },
};

/* Takes the place of a sandbox, and keeps only the file that the program will replace. */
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
	AUTO_FREE char *wanted = sbx_plain_path(file);

	if (net && strcmp(net, "none") != 0 && strcmp(net, "open") != 0)
		return fail(err, "usage", "--net needs none or open, not '%.100s'", net);
	if (strcmp(file, json_string(record, "solution.file")) != 0)
		buf_add_string(&briefing->original, json_string(files_text(record, file), ""));
	for (size_t i = 0; i < host_paths.count; i++) {
		UPLOAD_AUTO struct upload upload = upload_of(host_paths.at[i]);
		AUTO_FREE char *root = sbx_copy_name(host_paths.at[i]);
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

/* The flag's words, or else the strings of the record's array. */
static void
set_list(jv *values, const char *key, const struct strvec *given, jv otherwise)
{
	JSON_AUTO jv words = given->count ? json_strings(given) : jv_copy(otherwise);
	BUF_AUTO struct buf list = { 0 };

	JSON_EACH (word, words)
		buf_format(&list, "%s%s", word.index ? ", " : "", json_string(word.value, ""));
	evidence_set(values, key, list.data, list.len, LIST_ROOM);
}

/* Only their names, since a value may be a secret. */
static void
set_variables(jv *values, jv record)
{
	JSON_AUTO jv names = jv_array();

	for (size_t i = 0; i < variables.count; i++)
		json_push(&names, json_bytes(variables.at[i], strcspn(variables.at[i], "=")));
	JSON_EACH_KEY (each, json_at(record, "exec.env"))
		json_push(&names, json_text(each.key));
	set_list(values, "variables", &(struct strvec){ 0 }, names);
}

static void
set_network(jv *values, jv record)
{
	bool told = net || hosts.count;
	const char *kind = hosts.count ? "allow"
	    : net                      ? net
	                               : json_string(record, "sandbox.guards.net");

	json_set(values, "network", jv_bool(*kind && strcmp(kind, "none") != 0));
	set_list(values, "hosts", &hosts, told ? jv_null() : json_at(record, "sandbox.allow"));
}

void
briefing_values(
    const struct briefing *briefing, jv record, const char *file, int shrink_level, jv *values)
{
	BUF_AUTO struct buf files = { 0 }, line = { 0 };
	JSON_AUTO jv seen = jv_object();

	evidence_files(&files, json_at(record, "files"), file, &seen);
	evidence_files(
	    &files, host_paths.count ? briefing->uploads : json_at(record, "written"), file, &seen);
	evidence_set(values, "files", files.data, files.len, FILES_ROOM >> shrink_level);
	evidence_set(values, "original", briefing->original.data,
	    strlen(buf_string(&briefing->original)), ORIGINAL_ROOM >> shrink_level);
	if (setup)
		redact_shell_line(&line, setup);
	evidence_set(values, "setup", line.data, line.len, LIST_ROOM);
	set_list(values, "outputs", &outputs, jv_null());
	set_list(values, "mounts", &mounts, jv_null());
	set_variables(values, record);
	set_network(values, record);
}

void
briefing_release(struct briefing *briefing)
{
	json_release(&briefing->uploads);
	buf_release(&briefing->original);
}
