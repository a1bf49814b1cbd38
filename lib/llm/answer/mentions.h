/* Finds the packages that a reply asks for, as in "pip install pandas". */
#pragma once
#include "llm/answer/answer.h"

/*
 * Adds the names in the answer's last section to the sorted array *names, and stops once that has
 * passed PACKAGES_LIMIT.  Under only_ours, blocks in other languages than the answer's are skipped.
 */
void mentions_find(
    const struct answer *answer, const struct language *language, bool only_ours, jv *names);
