/* Finds the answer in a reply, and the command in an answer that has no edits. */
#include <string.h>

#include "llm/answer/answer.h"
#include "llm/answer/thinking.h"
#include "llm/repair/repair.h"

static bool
is_in_a_file(const char *tag, size_t len, jv files)
{
	JSON_EACH (file, files) {
		jv text = json_at(file.value, "text");

		if (memmem(json_string(text, ""), json_length(text), tag, len))
			return true;
	}
	return false;
}

/* A chat template may have opened the thinking, so a closing tag counts even if none was opened. */
const char *
repair_answer(const char *reply, jv files)
{
	const char *seen, *start = reply + strspn(reply, " \t\r\n");
	const char *after = thinking_skip(start, start, true, &seen);

	if (after != start)
		return after ? after : "";
	for (const char *at = start; *at; at++) {
		size_t len = thinking_closes(start, at);

		if (len)
			return strchr("\r\n", at[len]) && !is_in_a_file(at, len, files) ? at + len
			                                                                : reply;
	}
	return reply;
}

int
repair_command(const char *text, struct buf *command, struct error *err)
{
	LANGUAGE_AUTO struct language shell = { 0 };
	ANSWER_AUTO struct answer answer = { 0 };

	if (language_find("shell", NULL, &shell, err) < 0 ||
	    language_load_patterns(&shell, err) < 0 || answer_read(&answer, text, &shell, err) < 0)
		return -1;

	struct section section = answer_last(&answer);

	EACH_PART (part, section)
		if (part->kind == PART_BLOCK && part->block.kind == BLOCK_OURS &&
		    part->block.closed)
			buf_add_string(command, buf_string(&part->block.code));
	return 0;
}
