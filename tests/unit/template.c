/*
 * Prints a filled template, with a | at its cache break, or the error.
 *
 * usage: template TEMPLATE VALUES-AS-JSON
 */
#include <stdio.h>
#include <string.h>

#include "llm/template.h"

int
main(int argc, char **argv)
{
	BUF_AUTO struct buf out = { 0 };
	JSON_AUTO jv values = jv_null();
	struct error err;
	size_t stable = 0;

	if (argc != 3 || json_parse(argv[2], strlen(argv[2]), &values, NULL) < 0)
		return 2;
	if (template_fill(argv[1], values, &out, &stable, &err) < 0)
		printf("%s: %s", err.code, err.message);
	else
		printf("%.*s%s%s", (int)stable, out.data, stable ? "|" : "", out.data + stable);
	return 0;
}
