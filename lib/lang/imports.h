/* A program's imports: finding them, and joining them to code that was written apart. */
#pragma once
#include "lang/language.h"

/* Appends the top-level imports that can be tried alone, one a line. */
void imports_find(const struct language *language, const char *code, struct buf *imports);
/* A structured reply's "imports" as statements, if it has only names, or says that there are none.
 */
char *imports_spell_out(const struct language *language, const char *imports);
/* Appends a program in which the head still comes first, and nothing is imported twice. */
void imports_join(
    const struct language *language, const char *imports, const char *code, struct buf *program);
/* Whether the code imports from the package that its file is in. */
bool imports_own_package(const struct language *language, const char *file, const char *code);
