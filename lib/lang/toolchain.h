/* The programs that a sandbox must have for a language. */
#pragma once
#include "lang/language.h"

/*
 * Adds a line for each: "required" or "usual", the program, and its package if that is known, with
 * tabs between.  check is the user's, or NULL.  A check may do without a program that it does not
 * name.
 */
void toolchain_list(struct buf *lines, const struct language *language, const char *check);
