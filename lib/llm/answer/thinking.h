/* The tags around a model's thinking, as opposed to a mention of them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/*
 * In both, prose is where the text around the tag began, and nothing before that is looked at.
 * This gives the length of the closing tag that stands here, or 0.
 */
size_t thinking_closes(const char *prose, const char *at);
/*
 * If thinking opens here, gives what follows it, and sets *seen to how far it had to look.
 * That is at itself if none opens, and NULL if it never ends.  first says that the reply
 * starts here, which makes a tag of what might else be a mention.
 */
const char *thinking_skip(const char *prose, const char *at, bool first, const char **seen);
