/*
 * Copies a file of example replies, and replaces each expected outcome with the real one.
 * replies.bats describes the format.
 *
 * usage: reply program|verdict <EXAMPLES
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "llm/answer/solution.h"
#include "llm/task/verdict.h"

/* Ends the text at the first separator.  Returns what follows that, or NULL if there is none. */
static char *
split(char *text, const char *separator)
{
	char *found = text ? strstr(text, separator) : NULL;

	if (!found)
		return NULL;
	*found = '\0';
	return found + strlen(separator);
}

static void
print_program(char *heading, const char *text)
{
	char *name = split(heading, " | ");
	const char *task = split(name, " | ");
	bool suite = name && strcmp(name, "tests") == 0;
	LANGUAGE_AUTO struct language language = { 0 };
	BUF_AUTO struct buf program = { 0 };
	JSON_AUTO jv solution = jv_null();
	struct error err;

	if (!task && !suite)
		task = "write add(a, b)";
	if (language_find(suite ? NULL : name, NULL, &language, &err) < 0 ||
	    language_load_patterns(&language, &err) < 0 ||
	    solution_extract(text, task, &language, &solution, &program, &err) < 0)
		printf("--- error %s\n", err.code);
	else
		printf("--- program\n%s", program.data);
}

static void
print_verdict(const char *text)
{
	REPLY_AUTO struct reply reply = REPLY_EMPTY;

	buf_add_string(&reply.content, text);

	JSON_AUTO jv verdict = verdict_of_reply(&reply);

	printf("--- %s\n", json_string(verdict, "decision"));
}

int
main(int argc, char **argv)
{
	BUF_AUTO struct buf file = { 0 };

	if (argc != 2 || read_all(0, 1 << 20, &file) < 0)
		return 2;

	char *next = split(file.data, "\n=== ");

	if (!next)
		return 2;
	puts(file.data);
	for (char *heading; (heading = next);) {
		next = split(heading, "\n=== ");

		char *text = split(heading, "\n");

		if (!split(text, "\n--- "))
			return 2;
		printf("=== %s\n%s\n", heading, text);
		if (strcmp(argv[1], "verdict") == 0)
			print_verdict(text);
		else
			print_program(heading, text);
	}
	return 0;
}
