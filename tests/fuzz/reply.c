/* A chat endpoint's body, whole or as events, and then the search for code and a verdict in it. */
#include <string.h>

#include "fuzz.h"
#include "llm/answer/solution.h"
#include "llm/protocol/protocol.h"
#include "llm/task/verdict.h"
#include "record/record.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "python", "javascript", "shell", "c", "typescript",
		"cpp", "go", "rust", "java", "csharp", "ruby", "php", "perl" };
	static struct language languages[COUNT(names)];
	struct language *language = &languages[size % COUNT(names)];
	REPLY_AUTO struct reply reply = REPLY_EMPTY;
	BUF_AUTO struct buf body = { 0 }, program = { 0 };
	JSON_AUTO jv solution = jv_null();
	const struct protocol *const *protocol = protocols;
	struct error err;

	REQUIRE(language->compiled ||
	    (language_find(names[language - languages], NULL, language, &err) == 0 &&
	        language_load_patterns(language, &err) == 0));
	buf_add(&body, data, size);
	while (*protocol && reply_parse(*protocol, &body, &reply, &err) < 0)
		protocol++;
	if (!*protocol)
		buf_add_string(&reply.content, buf_string(&body));
	if (solution_extract(reply_text(&reply), size % 5 ? "write f(x)" : NULL, language,
	        &solution, &program, &err) == 0)
		REQUIRE(program.len > 0 && program.data[program.len - 1] == '\n');

	JSON_AUTO jv judged = json_object("verdict", verdict_of_reply(&reply));

	REQUIRE(json_has(judged, "verdict.decision") &&
	    !(reply.cut_off && record_verdict_is_finish(judged)));
	REQUIRE(!record_verdict_is_finish(judged) || strcasestr(reply_text(&reply), "finish") ||
	    strstr(reply_text(&reply), "\\u"));
	return 0;
}
