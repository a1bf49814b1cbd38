/* Requires that a run has written certain paths.  A file that was there before does not count. */
#include <sha2.h>
#include <string.h>

#include "ops/ops.h"

#define LISTING_TIMEOUT_MS 60000

static int
add_to_digest(void *context, int stream, const char *bytes, size_t len, struct error *err)
{
	(void)err;
	if (stream == 1)
		SHA256Update(context, (const uint8_t *)bytes, len);
	return 0;
}

/* Sets *digest from a listing that any write beneath the path changes, or to "" if ls fails. */
static int
digest_path(struct sbx *box, const char *path, jv *digest, struct error *err)
{
	const char *argv[] = { "/bin/ls", "-lRAHci", "--full-time", "--", path };
	char text[SHA256_DIGEST_STRING_LENGTH];
	struct sbx_outcome outcome;
	SHA2_CTX context;
	const struct sbx_command command = { .argv = { argv, COUNT(argv) },
		.timeout_ms = LISTING_TIMEOUT_MS,
		.input_fd = -1,
		.listen = add_to_digest,
		.listener = &context };

	SHA256Init(&context);
	if (box_exec(box, &command, &outcome, err) < 0)
		return -1;
	*digest = json_text(outcome.exit_code > 1 ? "" : SHA256End(&context, text));
	return 0;
}

/* Makes the digest of each match a key of *digests.  A listing includes its path. */
static int
digest_matches(struct sbx *box, const char *pattern, jv *digests, struct error *err)
{
	MATCHES_AUTO struct sbx_matches matches = { 0 };

	if (sbx_match(box, pattern, &matches, err) < 0)
		return error_is(err, "file_not_found") || error_is(err, "permission_denied") ? 0
		                                                                             : -1;
	for (size_t i = 0; i < matches.count; i++) {
		JSON_AUTO jv digest = jv_null();

		if (digest_path(box, matches.at[i].path, &digest, err) < 0)
			return -1;
		if (json_length(digest))
			json_set(digests, json_string(digest, ""), jv_true());
	}
	return 0;
}

int
sbx_note_outputs(struct sbx *box, const struct strvec *paths, jv *before, struct error *err)
{
	for (size_t i = 0; i < paths->count; i++)
		if (digest_matches(box, paths->at[i], before, err) < 0)
			return -1;
	return 0;
}

static char *
whole_path(jv record, const char *path)
{
	AUTO_FREE char *joined = sbx_join(sbx_workdir(record), path);

	return sbx_plain_path(joined);
}

static bool
holds_file(jv record, const char *path, const char *key)
{
	AUTO_FREE char *directory = whole_path(record, path),
	               *file = whole_path(record, json_string(record, key));

	return json_has(record, key) && sbx_path_beneath(file, directory);
}

static int
ignore_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	(void)sink, (void)entry, (void)err;
	return 0;
}

int
sbx_require_path(const struct sbx *box, const char *path, struct error *err)
{
	return box_get(box, path, 0, &(struct tree_sink){ ignore_entry }, err);
}

/* Fails with an error about the path if the run has not written it. */
static int
require_output(struct sbx *box, jv record, const char *path, jv before, struct error *err)
{
	JSON_AUTO jv after = jv_null();

	if (sbx_require_path(box, path, err) < 0)
		return -1;
	/* The model wrote these itself, before the run. */
	if (!json_length(before) || holds_file(record, path, "solution.file") ||
	    (json_equal(json_at(record, "sbx_tests.generated"), jv_true()) &&
	        holds_file(record, path, "sbx_tests.file")))
		return 0;
	if (digest_path(box, path, &after, err) < 0)
		return -1;
	return json_is(json_key(before, json_string(after, "")), JSON_BOOL)
	    ? fail(err, "file_not_found", "%.800s is as it was before the run", path)
	    : 0;
}

static int
require_match(struct sbx *box, jv record, const char *pattern, jv before, struct error *err)
{
	MATCHES_AUTO struct sbx_matches matches = { 0 };

	if (sbx_match(box, pattern, &matches, err) < 0)
		return -1;
	for (size_t i = 0; i < matches.count; i++) {
		if (require_output(box, record, matches.at[i].path, before, err) == 0)
			return 0;
		if (!error_is_about_path(err))
			break;
	}
	return -1;
}

int
sbx_require_outputs(
    struct sbx *box, jv *record, const struct strvec *paths, jv before, struct error *err)
{
	for (size_t i = 0; i < paths->count && record_run_passed(*record); i++) {
		if (require_match(box, *record, paths->at[i], before, err) == 0)
			continue;
		if (!error_is_about_path(err))
			return -1;

		AUTO_FREE char *summary =
		    xformat("the program did not write what it must: %s", err->message);

		record_fail_run(record, summary);
	}
	return 0;
}
