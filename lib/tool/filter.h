/* The --jq filter.  Compiling takes libjq 1.6 some 20 ms, so nothing else uses it. */
#pragma once
#include "json/json.h"

int filter_compile(const char *program, struct error *err);
void filter_release(void);
/* Appends a line for each result.  Strings are printed raw. */
int filter_apply(jv record, struct buf *out, struct error *err);
