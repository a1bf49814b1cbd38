/* The --jq filter.  libjq 1.6 takes some 20 ms to compile one, so nothing else uses filters. */
#pragma once
#include "json/json.h"

int filter_compile(const char *program, struct error *err);
void filter_release(void);
/* Appends a line for each result.  Strings are printed raw. */
int filter_apply(jv record, struct buf *out, struct error *err);
