/* Finds a program's imports, and joins imports to code that the model gave separately. */
#pragma once
#include "lang/language.h"

/* Appends the top-level imports that can be run by themselves, one on each line. */
void imports_find(const struct language *language, const char *code, struct buf *imports);
/*
 * Returns a structured reply's "imports" as statements.  Bare names become imports, and words such
 * as "none" become "".  The caller frees the text.
 */
char *imports_spell_out(const struct language *language, const char *imports);
/* Appends the joined program.  Its head, such as a shebang, stays first, and no import repeats. */
void imports_join(
    const struct language *language, const char *imports, const char *code, struct buf *program);
/* Whether the code imports from the package that its file is in. */
bool imports_own_package(const struct language *language, const char *file, const char *code);
