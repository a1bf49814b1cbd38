/* Cases are inputs with their expected outputs.  They come from directories and from the record. */
#pragma once
#include "json/json.h"

/* A case's input or answer: a file if path is set, else a string of the record, else absent. */
struct case_text {
	char *path;
	const char *bytes;
	size_t len;
};

struct test_case {
	char *name; /* NULL for a case of the record */
	struct case_text input, answer;
	bool hidden;
};

/* Start from { 0 }, or from { .has_checker = true } if answers may be absent. */
struct cases {
	struct test_case *at;
	size_t count, room;
	bool has_checker;
};

#define CASES_AUTO __attribute__((cleanup(cases_release)))
/* Adds the directory's cases in natural order.  It does not enter the skipped directories. */
int cases_add_directory(
    struct cases *, const char *path, bool hidden, const struct strvec *skipped, struct error *err);
/* Adds the items of "exec.cases", which must outlive the list. */
int cases_add_listed(struct cases *, jv listed, struct error *err);
void cases_release(struct cases *);

/* Reads a case's file without its byte order mark, and with CRLF as LF, unless it is binary. */
struct case_reader {
	int fd;
	bool started, binary;
	struct buf held; /* bytes whose meaning depends on those that follow */
};
#define CASE_READER_AUTO __attribute__((cleanup(case_reader_release)))
/* Opens the text's file.  The descriptor is -1 if it has none. */
int case_open(const struct case_text *text, struct case_reader *reader, struct error *err);
/* Works like read_some(). */
ssize_t case_read(struct case_reader *reader, struct buf *into);
void case_reader_release(struct case_reader *reader);
