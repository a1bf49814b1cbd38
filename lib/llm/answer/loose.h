/* JSON as models write it: whatever is nearly valid and has one meaning. */
#pragma once
#include "json/json.h"

/* Whether a brace, a key and a colon stand here. */
bool loose_starts_object(const char *text);
/*
 * Reads the object that starts the text, and sets *end to where the reading stopped.  Keys come in
 * lower case.  On failure *object has the keys that were reached, and false for the broken value.
 */
bool loose_read(const char *text, jv *object, const char **end);
