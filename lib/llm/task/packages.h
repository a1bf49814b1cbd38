/* llm-gen --install: tells the model how to ask for packages, and notes those that it asks for. */
#pragma once
#include "lang/language.h"

/* Finds the language of a project's packages.  name and repo may be NULL. */
int install_find_language(const char *name, const char *repo, struct language *, struct error *);
/* Sets install, comment, installed and lacks_package.  Without --install, language is NULL. */
void install_values(const struct language *language, jv record, jv *values);
/* Adds the reply's packages to the record.  Returns 1 if any is new, 0 if none is, or -1. */
int install_take_names(
    const struct language *language, const char *reply, bool edits, jv *record, struct error *err);
