/* From a model's reply to a program: structured output, fenced code or bare code. */
#pragma once
#include "lang/language.h"

/*
 * Gives {prefix, imports, code} and the file's whole text, or fails as no_code or reply_cut_off.
 * With task NULL, it looks for a test suite.
 */
int solution_extract(const char *reply, const char *task, const struct language *language,
    jv *solution, struct buf *program, struct error *err);
