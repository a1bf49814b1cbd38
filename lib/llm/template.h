/*
 * Prompt templates: {{name}} is a value, {{#name}}...{{/name}} is kept if the value is neither
 * empty nor false, and {{^name}}...{{/name}} if it is.  A value is never searched for tags itself.
 * {{cache_break}} leaves no text.  It marks the end of the part that every attempt shares.
 */
#pragma once
#include "json/json.h"

/* Sets *stable to the length of out at {{cache_break}}, if the template has that. */
int template_fill(
    const char *template, jv values, struct buf *out, size_t *stable, struct error *err);
