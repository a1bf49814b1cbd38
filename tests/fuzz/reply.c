/* A chat endpoint's body, whole or as events, and then the search for code and a verdict in it. */
#include "fuzz.h"
#include "llm/protocol/protocol.h"
#include "llm/task/solution.h"
#include "llm/task/verdict.h"
#include "record/record.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct language python;
	REPLY_AUTO struct reply reply = REPLY_EMPTY;
	BUF_AUTO struct buf body = { 0 }, program = { 0 };
	JSON_AUTO jv solution = jv_null();
	struct error err;

	REQUIRE(python.compiled || language_find("python", NULL, &python, &err) == 0);
	buf_add(&body, data, size);
	if (reply_parse(&openai_protocol, &body, &reply, &err) < 0 &&
	    reply_parse(&anthropic_protocol, &body, &reply, &err) < 0)
		buf_add_string(&reply.content, buf_string(&body));
	if (solution_extract(
	        reply_text(&reply), "write f(x)", &python, &solution, &program, &err) == 0)
		REQUIRE(program.len > 0 && program.data[program.len - 1] == '\n');

	JSON_AUTO jv judged = json_object("verdict", verdict_of_reply(&reply));

	REQUIRE(json_has(judged, "verdict.decision") &&
	    !(reply.cut_off && record_verdict_is_finish(judged)));
	return 0;
}
