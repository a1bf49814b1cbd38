#include "llm/task/verdict.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "check/verdict.h"
#include "llm/answer/answer.h"

static bool
says(jv object, const char *decision)
{
	jv given = json_at(object, "decision");
	AUTO_FREE char *word =
	    text_trim(json_string(given, ""), json_is(given, JSON_STRING) ? json_length(given) : 0);

	return strcasecmp(word, decision) == 0;
}

/*
 * Returns the part's verdict, or null.  A verdict under any other key is ignored, because it may be
 * program output that the judge quotes.
 */
static jv
verdict_in(const struct part *part)
{
	static const char *const places[] = { "", "verdict", "arguments" };

	for (size_t i = 0; part->kind == PART_OBJECT && i < COUNT(places); i++)
		if (json_has(json_at(part->object, places[i]), "decision"))
			return json_at(part->object, places[i]);
	return jv_null();
}

/* Whether the text gives a decision other than finish, in JSON or in any other spelling. */
static bool
dissents(const char *text, size_t len)
{
	static const char key[] = "decision", marks[] = "\"'*`\\ \t\n";

	for (const char *at = text; at < text + len; at++) {
		if (strncasecmp(at, key, strlen(key)) != 0)
			continue;

		const char *colon = at + strlen(key) + strspn(at + strlen(key), marks);

		if ((*colon == ':' || *colon == '=') &&
		    strncasecmp(colon + 1 + strspn(colon + 1, marks), "finish", strlen("finish")) !=
		        0)
			return true;
	}
	return false;
}

/* Whether the part follows words such as "the program printed", or a sentence goes on after it. */
static bool
is_quotation(const struct part *part)
{
	AUTO_FREE char *words = part_introduction(part);
	const char *end = strchr(words, '\0'), *tail = end;

	for (int blanks = 0; tail > words && blanks < 4; tail--)
		blanks += tail[-1] == ' ';
	if (*part->end == ',' || (*part->end == ' ' && islower((unsigned char)part->end[1])))
		return true;
	return end > words && !strchr(".!", end[-1]) &&
	    MENTIONS(tail, "print", "output", "stdout", "stderr", "wrote", "writes", "says",
	        "return", "contain", "example", "would", "could", "maybe", "if ", "not ");
}

static bool
takes_back(const char *words)
{
	return MENTIONS(words, "retry", "wrong", "incorrect", "not solve", "not correct", "wait",
	    "however", "actually", "no, ", "\"}");
}

/*
 * Every verdict in the section must say finish, because a judge may quote one that the program
 * printed, or change its mind.
 */
static bool
is_finish(struct section section)
{
	bool given = false;

	for (const struct part *part = section.first; part <= section.end; part++) {
		jv object = verdict_in(part);

		if (part->kind == PART_OPEN_OBJECT || dissents(part->lead, strlen(part->lead)) ||
		    dissents(part->start, part->end - part->start) ||
		    (given && takes_back(part->lead)) ||
		    (json_has(object, "") && !says(object, "finish")))
			return false;
		given |= json_has(object, "") && !is_quotation(part);
	}
	return given;
}

/* A verdict before a closing tag such as </think> counts only if no words follow the verdict. */
static bool
may_be_thinking(const struct answer *answer, struct section section)
{
	AUTO_FREE char *words = part_introduction(section.end);

	return section.end < answer->parts + answer->count - 1 && *words;
}

jv
verdict_of_reply(const struct reply *reply)
{
	ANSWER_AUTO struct answer answer = { 0 };
	struct error err;
	jv last = jv_null();

	if (reply->cut_off || answer_read(&answer, reply_text(reply), NULL, &err) < 0)
		return verdict_make(false, "the judge's reply was cut off");

	struct section section = answer_last(&answer);

	EACH_PART (part, section)
		last = json_has(verdict_in(part), "") ? verdict_in(part) : last;
	if (says(last, "retry") || (is_finish(section) && !may_be_thinking(&answer, section)))
		return verdict_make(says(last, "finish"), json_string(last, "explanation"));

	AUTO_FREE char *explanation =
	    xformat("the judge gave no readable verdict: %.300s%.300s%.300s", section.first->lead,
	        section.first->start, buf_string(&reply->refusal));

	return verdict_make(false, explanation);
}
