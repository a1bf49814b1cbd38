/* The packages that a program needs: the record's "sbx_packages", and the table's "packages". */
#pragma once
#include "lang/language.h"

#define PACKAGES_LIMIT 20
#define PACKAGE_NAME_LIMIT 100

/* Fails unless the language's entry says how to install packages. */
int packages_require(const struct language *language, struct error *err);
/* Compiles a pattern of an entry that has passed packages_require().  The caller frees it. */
void packages_compile(const struct language *language, const char *key, regex_t *pattern);
/* Returns the usual spelling of a package's name, or null if the word is not one. */
jv packages_spell(const struct language *language, const char *word);
/* Adds the name to a sorted array, unless it is there. */
void packages_insert(jv *names, jv name);
int packages_validate(jv record, struct error *err);
/* Returns the record's names if they are for this language, and else null.  They are borrowed. */
jv packages_of(jv record, const struct language *language);
/* Appends the names, with a space between them. */
void packages_join(struct buf *out, jv names);
/* Adds the line of llm-gen --needs that tells how to look for the installer. */
void packages_list_needs(struct buf *lines, const struct language *language);
