/* Code that came in a JSON string may have been escaped twice, or not at all. */
#pragma once
#include "lang/language.h"

/* Returns the code as it was meant, for the caller to free.  Code that can run stays as it is. */
char *escapes_mend(const struct language *language, const char *code);
