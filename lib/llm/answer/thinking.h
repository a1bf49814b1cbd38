/* Recognises the tags around a model's thinking, and tells them from a mere mention of a tag. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/*
 * Returns the length of the closing tag at `at`, or 0.  In both functions, prose is the start of
 * the text around the tag, and nothing before it is read.
 */
size_t thinking_closes(const char *prose, const char *at);
/*
 * If thinking opens at `at`, returns the text after it, or NULL if it never ends.  Otherwise
 * returns `at`.  Sets *seen to how far it had to look.  `first` means that the reply starts here,
 * so that a tag counts even if it could be a mention.
 */
const char *thinking_skip(const char *prose, const char *at, bool first, const char **seen);
