/* Chooses the blocks of a reply that make up the program. */
#pragma once
#include "llm/answer/answer.h"

enum program_found { PROGRAM_NONE, PROGRAM_BARE, PROGRAM_FENCED, PROGRAM_UNFINISHED };

/* Appends the program.  With task NULL, it looks for a test suite. */
enum program_found program_choose(
    struct section section, const char *task, const struct language *language, struct buf *program);
/* Whether any line is code, as opposed to prose or output. */
bool program_has_code(const struct language *language, const char *text);
