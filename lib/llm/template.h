/*
 * Prompt templates: {{name}} is a value, {{#name}}...{{/name}} is kept if the value is neither
 * empty nor false, and {{^name}}...{{/name}} if it is.  A value is never searched for tags itself.
 */
#pragma once
#include "json.h"

int template_fill(const char *template, jv values, struct buf *out, struct error *err);
