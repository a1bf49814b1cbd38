/* Tells the language of a directory of tests from the names of its files. */
#pragma once

/* A file that matches this extended shell pattern is surely a test. */
#define SURVEY_TEST_NAME "@(test_*.py|*[._]test.!(in|out|ans))"

/* Returns the ending that speaks for the directory, such as ".rs", or NULL.  The caller frees it.
 */
char *survey_ending(const char *directory);
