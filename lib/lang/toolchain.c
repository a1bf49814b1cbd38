#include "lang/toolchain.h"

#include <string.h>

#define BETWEEN_WORDS " \t\n;&|()'\"`"

static bool
names(const char *line, const char *program)
{
	for (size_t len; *(line += strspn(line, BETWEEN_WORDS)); line += len) {
		len = strcspn(line, BETWEEN_WORDS);
		if (len == strlen(program) && memcmp(line, program, len) == 0)
			return true;
	}
	return false;
}

static void
add_line(struct buf *lines, const char *program, const char *package, const char *check)
{
	buf_format(lines, "%s\t%s\t%s\n", !check || names(check, program) ? "required" : "usual",
	    program, package);
}

void
toolchain_list(struct buf *lines, const struct language *language, const char *check)
{
	jv entry = language->entry;
	const char *key = json_has(entry, "command") ? "command"
	    : json_has(entry, "build")               ? "build"
	                                             : "run";
	const char *first = json_string(json_item(json_at(entry, key), 0), "");

	JSON_EACH_KEY (each, json_at(language->entry, "needs"))
		add_line(lines, each.key, json_string(each.value, ""), check);
	/* A relative path, or the program's own file, may not be there before the attempt. */
	if (!json_has(language->entry, "needs") && *first &&
	    (*first == '/' || !strpbrk(first, "/{")))
		add_line(lines, first, "", check);
}
