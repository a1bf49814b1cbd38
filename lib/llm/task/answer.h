/* Finding the parts of a model's free-form answer. */
#pragma once
#include "json/json.h"

/* What follows the model's thinking, or NULL if the reply ends inside it. */
const char *answer_after_thinking(const char *reply);
/* The JSON objects in the text that have this key, as an array.  Nested ones do not count. */
jv answer_objects(const char *text, const char *key);
/*
 * The fenced blocks, at any depth, as an array of {tag, text}.  With loose set, a fence counts
 * wherever it stands in a line, which Markdown does not allow but models write.
 */
jv answer_blocks(const char *text, bool loose);
