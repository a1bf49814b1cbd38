/* Extracts the program from a model's reply: structured output, fenced code or bare code. */
#pragma once
#include "lang/language.h"

/*
 * Sets *solution to {prefix, imports, code} and program to the file's whole text, or fails with
 * no_code or reply_cut_off.  With task NULL, it looks for a test suite.
 */
int solution_extract(const char *reply, const char *task, const struct language *language,
    jv *solution, struct buf *program, struct error *err);
