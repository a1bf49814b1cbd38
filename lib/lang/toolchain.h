/* The programs that a sandbox must have for a language. */
#pragma once
#include "lang/language.h"

/*
 * Appends a line for each program, with three fields between tabs: "required" or "usual", the
 * program, and its package if that is known.  check is the user's check, or NULL.  A program that
 * the check does not name is only "usual", since the check may not need it.
 */
void toolchain_list(struct buf *lines, const struct language *language, const char *check);
