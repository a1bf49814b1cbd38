#include "llm/task/verdict.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "check/verdict.h"
#include "llm/task/answer.h"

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
		return verdict_make(false, "the judge's reply was cut off");

	JSON_AUTO jv objects = answer_objects(answer, "decision");
	jv last = json_item(objects, json_length(objects) - 1);
	int finishes = 0, mentions = 0;

	/* A judge may quote a verdict that the program printed, so every decision must agree. */
	JSON_EACH (object, objects)
		finishes += says(object.value, "finish");
	for (const char *at = answer; (at = strstr(at, "\"decision\"")); at++)
		mentions++;
	if (finishes > 0 && finishes == json_length(objects) && mentions <= finishes)
		return verdict_make(true, json_string(last, "explanation"));
	if (says(last, "retry"))
		return verdict_make(false, json_string(last, "explanation"));

	AUTO_FREE char *explanation = xformat("the judge gave no readable verdict: %.300s",
	    *answer ? answer : buf_string(&reply->refusal));

	return verdict_make(false, explanation);
}
