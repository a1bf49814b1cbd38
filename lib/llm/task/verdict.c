#include "llm/task/verdict.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "llm/task/answer.h"
#include "llm/task/evidence.h"

static jv
verdict(bool finish, const char *explanation)
{
	return json_object("decision", json_text(finish ? "finish" : "retry"), "explanation",
	    json_text(explanation));
}

bool
verdict_is_finish(jv given)
{
	return strcmp(json_string(given, "decision"), "finish") == 0;
}

jv
verdict_of_run(jv record)
{
	jv result = json_at(record, "result"), errors = json_at(result, "stderr");
	const char *status = json_string(result, "status");
	bool passed =
	    json_number(result, "exit_code") == 0 && (!*status || strcmp(status, "exited") == 0);
	bool imports = json_has(result, "command") &&
	    json_equal(json_at(result, "command"), json_at(record, "solution.check"));
	AUTO_FREE char *ending = evidence_ending(result);
	AUTO_FREE char *complaint =
	    text_trim(json_string(errors, ""), passed ? 0 : json_length(errors));
	const char *last_line = strrchr(complaint, '\n') ? strrchr(complaint, '\n') + 1 : complaint;
	AUTO_FREE char *explanation =
	    xformat("%s %s%s%.300s", imports ? "the imports, run alone," : "the run", ending,
	        *last_line ? ": " : "", last_line);

	return verdict(passed, explanation);
}

static bool
says(jv object, const char *decision)
{
	jv given = json_at(object, "decision");
	AUTO_FREE char *word =
	    text_trim(json_string(given, ""), json_is(given, JSON_STRING) ? json_length(given) : 0);

	return strcasecmp(word, decision) == 0;
}

jv
verdict_of_reply(const struct reply *reply)
{
	const char *text = reply_text(reply), *answer = answer_after_thinking(text);

	if (reply->cut_off || !answer)
		return verdict(false, "the judge's reply was cut off");

	JSON_AUTO jv objects = answer_objects(answer, "decision");
	jv last = json_item(objects, json_length(objects) - 1);
	int finishes = 0, mentions = 0;

	/* A judge may quote a verdict that the program printed, so every decision must agree. */
	JSON_EACH (object, objects)
		finishes += says(object.value, "finish");
	for (const char *at = answer; (at = strstr(at, "\"decision\"")); at++)
		mentions++;
	if (finishes > 0 && finishes == json_length(objects) && mentions <= finishes)
		return verdict(true, json_string(last, "explanation"));
	if (says(last, "retry"))
		return verdict(false, json_string(last, "explanation"));

	AUTO_FREE char *explanation = xformat("the judge gave no readable verdict: %.300s",
	    *answer ? answer : buf_string(&reply->refusal));

	return verdict(false, explanation);
}
