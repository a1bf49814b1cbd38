/*
 * Makes a pytest suite the record's check.  This adds the suite's file and a runner that reads
 * pytest's report, and sets "exec".
 */
#pragma once
#include "json/json.h"

/* program is the file that the suite tests.  Sets "sbx_tests" to {file, program, generated}. */
int suite_install(jv *record, const char *file, const struct buf *text, const char *program,
    bool generated, struct error *err);
/* The same, for a suite in a file on the host. */
int suite_install_file(jv *record, const char *path, const char *program, struct error *err);
/* Returns the name under which the program is imported.  The caller frees it. */
char *suite_module(const char *program);
/* Appends the line of llm-gen --needs that says how to find and install pytest. */
void suite_list_needs(struct buf *lines);
