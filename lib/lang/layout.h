/* What a language demands of a whole file: its opening line, and its imports at the top. */
#pragma once
#include "lang/language.h"

/* Returns the code without the "opening" and "closing" that enclose it.  The caller frees it. */
char *layout_unwrap(const struct language *language, const char *code);
/* Moves late imports up if the language has "imports_first", and leaves one "opening". */
void layout_mend(const struct language *language, struct buf *program);
