/*
 * A test suite in a record.  Its files are among "files", with a runner that reads the test
 * framework's report, and "exec" runs that runner.  "sbx_tests" says which files they are.
 */
#pragma once
#include "lang/language.h"

/* Makes a suite of one file the record's check.  program is the file that it tests. */
int suite_install(jv *record, const struct language *language, const char *file,
    const struct buf *text, const char *program, struct error *err);
/* The same, for a file or a directory of the host.  The excluded paths are left out of it. */
int suite_install_path(jv *record, const struct language *language, const char *path,
    const struct strvec *excluded, const char *program, struct error *err);
/* Finds the named language, or if name is NULL, the one in which the host's suite is written. */
int suite_find_language(const char *name, const char *path, struct language *, struct error *err);
int suite_require_runner(const struct language *language, struct error *err);
/* Fails unless the language has suites, and the suite's path leaves room for the program. */
int suite_check_place(
    const struct language *language, const char *path, const char *program, struct error *err);
/* Returns the command at this key of the language's entry.  share may be NULL. */
jv suite_command(const struct language *language, const char *key, const char *share,
    const char *runner, const char *suite, const char *program);

/* Returns whether the record's own check is its suite. */
bool suite_is_check(jv record);
bool suite_is_hidden(jv record);
/* Returns the entries of "files" that are the suite. */
jv suite_files(jv record);
/* Removes them and the runner from "files". */
void suite_remove_files(jv *record);
/* Returns "N of M" from a runner's summary of a failure, or NULL.  The caller frees it. */
char *suite_failure_counts(const char *summary);

/* Returns the name under which the program is imported.  The caller frees it. */
char *suite_module(const char *program);
/* Appends the line of llm-gen --needs that says how to find and install the test framework. */
void suite_list_needs(struct buf *lines, const struct language *language);
