/* A reply's edits.  What follows a NUL in the input is the text of a.py. */
#include <string.h>

#include "base/text.h"
#include "edit/edit.h"
#include "fuzz.h"
#include "record/record.h"

static jv
entry_of(const char *path, const char *bytes, size_t len)
{
	return json_object("path", json_text(path), "base64", json_base64(bytes, len));
}

static jv
first_record(const char *text, size_t len)
{
	static const char *const others[][2] = {
		{ "d/b.md", "Title\r\n=======\r\n\r\n```\r\ncaf\xe9\r\n```" },
		{ "tests/t.py", "assert f()\n" },
		{ "setup.cfg", "[a]\nb = 1\n\n[tool:pytest]\nc = 2\n" },
	};
	jv files = jv_array();

	json_push(&files, entry_of("a.py", text, len));
	for (size_t i = 0; i < COUNT(others); i++)
		json_push(&files, entry_of(others[i][0], others[i][1], strlen(others[i][1])));
	return json_object("files", files);
}

static void
require_safe(jv record, jv first, bool keep_tests)
{
	struct error err;

	REQUIRE(record_validate_files(record, &err) == 0);
	JSON_EACH (file, json_at(record, "files")) {
		AUTO_FREE char *path = xformat("/%s/", json_string(file.value, "path"));

		REQUIRE(!MENTIONS(path, "//", "/./", "/../", "/.git/"));
		if (keep_tests && strcmp(path, "/tests/t.py/") == 0) {
			REQUIRE(json_equal(file.value, json_item(json_at(first, "files"), 2)));
			keep_tests = false;
		}
	}
	REQUIRE(!keep_tests);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BUF_AUTO struct buf input = { 0 };

	buf_add(&input, data, size);

	const char *reply = buf_string(&input);
	size_t len = strlen(reply);
	const char *text = len < size ? reply + len + 1 : "import os\n\ndef f():\n    return 1\n";
	const struct edit_rules rules = { NULL, size % 2, size % 3 ? NULL : text };
	JSON_AUTO jv first = first_record(text, len < size ? size - len - 1 : strlen(text));
	JSON_AUTO jv record = jv_copy(first);
	struct error err;

	/* The second time, the edits apply on top of the first. */
	for (int turn = 0; turn < 2; turn++) {
		JSON_AUTO jv before = jv_copy(record);
		int status = edit_apply(&record, reply, &rules, &err);

		REQUIRE(status == EDIT_APPLIED || json_equal(record, before));
		REQUIRE(status >= 0 || error_is(&err, "edit_failed"));
		REQUIRE(status != EDIT_APPLIED || turn ||
		    text_starts(json_string(record, "solution.patch"), "diff --git "));
		require_safe(record, first, rules.keep_tests);
	}
	return 0;
}
