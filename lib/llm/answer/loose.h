/* Reads JSON as models write it, accepting whatever is nearly valid and has only one meaning. */
#pragma once
#include "json/json.h"

/* Whether the text starts with a brace, a key and a colon. */
bool loose_starts_object(const char *text);
/*
 * Reads the object that starts the text, and sets *end to where the reading stopped.  Keys come in
 * lower case.  On failure *object has the keys that were reached, and false for the broken value.
 */
bool loose_read(const char *text, jv *object, const char **end);
