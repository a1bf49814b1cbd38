/* Code that travelled in a JSON string may have been escaped once too often, or too seldom. */
#pragma once
#include "lang/language.h"

/* Returns the code as it was meant, for the caller to free.  Code that can run stays as it is. */
char *escapes_mend(const struct language *language, const char *code);
