/* The commands that build, run and test a program, made from its language's entry. */
#pragma once
#include "lang/language.h"

/* A build writes its products here. */
#define LANGUAGE_BUILD_DIR "/tmp/build"

/* Returns the words with each {KEY} of the object `values` replaced by its text. */
jv language_expand(const struct language *language, jv words, jv values);
/*
 * Splits the command that runs this file, which may be null for the language's own, into a build
 * and a run.  *build stays null if there is nothing to build.  The caller owns both.  This run
 * may buffer its output for speed, and lose it when it is killed, which the whole command does not.
 */
void language_plan(
    const struct language *language, const char *file, jv command, jv *build, jv *run);
/* The same, for a single run that loses no line when it is killed. */
void language_plan_unbuffered(
    const struct language *language, const char *file, jv command, jv *build, jv *run);
/* Returns the command for a reader.  One of the language's own becomes its line in "shown". */
jv language_show(const struct language *language, const char *file, jv command);
/* The same, for the command of the record's result. */
jv language_show_result(jv record);
