#include "check/suite.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "base/text.h"
#include "check/survey.h"
#include "config/paths.h"
#include "lang/commands.h"
#include "record/record.h"
#include "sandbox/names.h"
#include "sandbox/upload.h"

#define SUITE_LIMIT (16 << 20)

char *
suite_module(const char *program)
{
	const char *ending = strrchr(program, '.');
	char *module =
	    xformat("%.*s", ending ? (int)(ending - program) : (int)strlen(program), program);

	for (char *slash = module; (slash = strchr(slash, '/'));)
		*slash = '.';
	return module;
}

void
suite_list_needs(struct buf *lines, const struct language *language)
{
	jv suite = json_at(language->entry, "suite");

	if (json_has(suite, "probe"))
		buf_format(lines, "installable\t%s\t%s\n", json_string(suite, "probe"),
		    json_string(suite, "install"));
}

bool
suite_is_check(jv record)
{
	JSON_EACH (word, record_own_check(record))
		if (json_has(record, "sbx_tests.file") &&
		    text_starts(json_string(word.value, ""), RECORD_RUNNERS))
			return true;
	return json_has(record, "sbx_tests.script");
}

bool
suite_is_hidden(jv record)
{
	return json_equal(json_at(record, "sbx_tests.hidden"), jv_true());
}

jv
suite_files(jv record)
{
	jv files = jv_array();

	JSON_EACH (file, json_at(record, "files"))
		if (record_file_is_test(record, json_string(file.value, "path")))
			json_push(&files, jv_copy(file.value));
	return files;
}

void
suite_remove_files(jv *record)
{
	jv files = jv_array();

	JSON_EACH (file, json_at(*record, "files")) {
		const char *path = json_string(file.value, "path");

		if (!record_file_is_test(*record, path) && !text_starts(path, RECORD_RUNNERS))
			json_push(&files, jv_copy(file.value));
	}
	json_set(record, "files", files);
}

char *
suite_failure_counts(const char *summary)
{
	static const char digits[] = "0123456789", between[] = " of ";
	size_t failed = strspn(summary, digits), len = failed + strlen(between);

	if (!failed || !text_starts(summary + failed, between))
		return NULL;
	len += strspn(summary + len, digits);
	return len < 20 && text_starts(summary + len, " tests failed")
	    ? xformat("%.*s", (int)len, summary)
	    : NULL;
}

int
suite_find_language(
    const char *name, const char *path, struct language *language, struct error *err)
{
	AUTO_FREE char *ending = name ? NULL : survey_ending(path);

	return language_find(name, ending ? ending : path, language, err);
}

int
suite_require_runner(const struct language *language, struct error *err)
{
	if (json_has(language->entry, "suite"))
		return 0;
	return fail(err, "unsupported",
	    "sbx knows no test runner for %s; --cases and --check work for every language",
	    language->name);
}

int
suite_check_place(
    const struct language *language, const char *path, const char *program, struct error *err)
{
	AUTO_FREE char *plain = sbx_plain_path(program);

	if (suite_require_runner(language, err) < 0)
		return -1;
	/* Only the last parts are compared, since a directory has many spellings. */
	if (strcmp(basename(path), basename(program)) == 0)
		return fail(err, "usage",
		    "the tests and the program are both '%s'; name the program with --file", path);
	if (strcmp(path, ".") == 0 || sbx_path_beneath(plain, path))
		return fail(err, "usage",
		    "the tests' directory '%.300s' would hold the program; name a file, or a directory of tests alone",
		    path);
	return 0;
}

static jv
operand(const char *path)
{
	AUTO_FREE char *safe = xformat("%s%s", *path == '-' ? "./" : "", path);

	return json_text(safe);
}

jv
suite_command(const struct language *language, const char *key, const char *share,
    const char *runner, const char *suite, const char *program)
{
	JSON_AUTO jv values = json_object("share", json_text(share), "runner", json_text(runner),
	    "suite", operand(suite), "file", operand(program));

	return language_expand(language, json_at(language->entry, key), values);
}

static int
add_share_file(jv *record, const char *directory, const char *name, struct error *err)
{
	AUTO_FREE char *source = sbx_join(directory, name),
	               *path = xformat(RECORD_RUNNERS "%s", name);
	BUF_AUTO struct buf text = { 0 };

	if (read_file(AT_FDCWD, source, SUITE_LIMIT, &text) < 0)
		return fail(err, "invalid_config", "cannot read '%s': %m", source);
	record_set_file(record, path, &text);
	return 0;
}

static int
add_runner(jv *record, jv suite, struct error *err)
{
	const char *runner = json_string(suite, "runner"), *parts = json_string(suite, "parts");
	AUTO_FREE char *directory = share_language_directory(runner),
	               *path = sbx_join(directory, parts);
	FD_AUTO int listed = *parts ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	JSON_AUTO jv names = jv_array();

	/* A user's own runner may need no parts. */
	if (listed >= 0)
		directory_names(listed, &names);
	JSON_EACH (name, names) {
		AUTO_FREE char *part = sbx_join(parts, json_string(name.value, ""));

		if (!upload_is_generated(part) && add_share_file(record, directory, part, err) < 0)
			return -1;
	}
	return add_share_file(record, directory, basename(runner), err);
}

/* Makes the files, which lie at or beneath path, the record's suite in place of any earlier one. */
static int
install(jv *record, const struct language *language, const char *path, jv files,
    const char *program, bool generated, struct error *err)
{
	const char *name = json_string(language->entry, "suite.runner");
	AUTO_FREE char *module = suite_module(program),
	               *runner = xformat(RECORD_RUNNERS "%s", basename(name));

	if (suite_check_place(language, path, program, err) < 0)
		return -1;

	jv exec = jv_copy(json_at(*record, "exec"));
	jv vet = suite_command(language, "suite.vet", NULL, runner, path, module);

	json_set(&exec, "command",
	    suite_command(language, "suite.command", NULL, runner, path, program));
	json_delete(&exec, "cases");
	json_set(record, "exec", exec);
	suite_remove_files(record);
	json_set(record, "sbx_tests",
	    json_object("file", json_text(path), "program", json_text(program), "generated",
	        jv_bool(generated), "vet", vet));
	suite_remove_files(record);

	jv all = jv_copy(json_at(*record, "files"));

	JSON_EACH (file, files)
		json_push(&all, jv_copy(file.value));
	json_set(record, "files", all);
	return add_runner(record, json_at(language->entry, "suite"), err);
}

int
suite_install(jv *record, const struct language *language, const char *file, const struct buf *text,
    const char *program, struct error *err)
{
	JSON_AUTO jv files = jv_null();

	json_push(&files,
	    json_object("path", json_text(file), "text", json_bytes(text->data, text->len)));
	return install(record, language, file, files, program, true, err);
}

/* Receives an upload as a sandbox would, and makes an entry of "files" from each file. */
struct collector {
	struct tree_sink sink;
	const struct language *language;
	const char *host_path;
	char *root, *path;
	struct buf bytes;
	long long total;
	jv files;
};

static void
collector_release(struct collector *collector)
{
	free(collector->root);
	free(collector->path);
	buf_release(&collector->bytes);
	json_release(&collector->files);
}

static int
begin_file(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	struct collector *collector = (struct collector *)sink;

	if (entry->type != TREE_FILE)
		return upload_is_generated(entry->path) ? TREE_SKIP : 0;
	if ((collector->total += entry->size) > SUITE_LIMIT)
		return fail(err, "usage", "--tests '%.800s' has more than 16M; --put its data",
		    collector->host_path);
	if (!*entry->path && !language_is_tag(collector->language, collector->root))
		return fail(err, "usage",
		    "--tests '%.800s' must be a %s file or a directory; --check runs any other tests",
		    collector->host_path,
		    json_string(json_item(json_at(collector->language->entry, "endings"), 0), ""));
	free(collector->path);
	collector->path = sbx_join(collector->root, entry->path);
	buf_resize(&collector->bytes, 0);
	return 0;
}

/* Source is stored as it was typed.  A data file keeps its very bytes. */
static int
add_to_file(struct tree_sink *sink, const char *piece, size_t len, struct error *err)
{
	struct collector *collector = (struct collector *)sink;
	struct buf *bytes = &collector->bytes;
	BUF_AUTO struct buf source = { 0 };

	buf_add(bytes, piece, len);
	if (len)
		return 0;
	if (language_is_tag(collector->language, collector->path)) {
		if (text_as_typed(&source, bytes) < 0)
			return fail(err, "usage", "in --tests '%.500s', '%.500s' must be in UTF-8",
			    collector->host_path, collector->path);
		bytes = &source;
	}

	bool is_text = text_valid_len(bytes->data, bytes->len) == bytes->len;

	json_push(&collector->files,
	    json_object("path", json_text(collector->path), is_text ? "text" : "base64",
	        (is_text ? json_bytes : json_base64)(buf_string(bytes), bytes->len)));
	return 0;
}

int
suite_install_path(jv *record, const struct language *language, const char *path,
    const struct strvec *excluded, const char *program, struct error *err)
{
	UPLOAD_AUTO struct upload upload = upload_of(path, excluded);
	__attribute__((cleanup(collector_release))) struct collector collector = {
		{ begin_file, add_to_file }, language, path, sbx_copy_name(path), .files = jv_null()
	};
	struct stat info;

	upload.quiet = true;
	if (stat(path, &info) < 0)
		return fail_errno(err, "cannot read --tests '%s'", path);
	if (suite_check_place(language, collector.root, program, err) < 0 ||
	    upload.source.feed(&upload.source, &collector.sink, err) < 0)
		return -1;
	if (!json_length(collector.files))
		return fail(err, "usage", "--tests '%.800s' has no files", path);
	return install(record, language, collector.root, collector.files, program, false, err);
}
