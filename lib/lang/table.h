/* The shipped languages.json, with the user's laid over it. */
#pragma once
#include "json/json.h"

#define LANGUAGE_DEFAULT "python"

/*
 * Finds an entry by its name or an alias.  If wanted is NULL, the file's ending decides, or else
 * the default does.  The caller owns *entry, which shares nothing with any other thread's.
 */
int table_find(const char *wanted, const char *file, const char **name, jv *entry, struct error *);
/* Adds the name of each language for which the directory has one of the files in "project". */
int table_find_projects(const char *directory, struct strvec *names, struct error *);
/* Whether this names the default language, and the user has no table.  It reads no file. */
bool table_is_default(const char *name);
bool entry_has_name(const char *name, jv entry, const char *wanted);
bool entry_has_ending(jv entry, const char *file);
