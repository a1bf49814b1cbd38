/* Documentation as context: pages are gathered, cut into passages, and ranked against a task. */
#pragma once
#include "json/json.h"

struct doc_limits {
	long long depth, max_pages, page_size, deadline;
};

/* page.c: each page is {source, title, text}, with code in Markdown fences. */
/* type is a media type, as in Content-Type.  links may be NULL. */
int doc_page(const char *source, const char *type, const struct buf *bytes, jv *page, jv *links,
    struct error *err);
/* The media type for a file name, or NULL if it is no documentation. */
const char *doc_type_of(const char *name);

/* html.c: links gets the content's links first and then the rest; its first item is the <base>. */
int doc_html(const struct buf *bytes, const char *charset, struct buf *title, struct buf *text,
    jv *links, struct error *err);

/* web.c and files.c: each adds to pages, and warns of what it cannot get. */
void doc_crawl_web(const char *url, const struct doc_limits *limits, jv *pages);
void doc_crawl_files(const char *path, const struct doc_limits *limits, jv *pages);

/* robots.c: RFC 9309.  The rules that apply to us, as an array; and whether they allow a path. */
jv robots_parse(const char *text);
bool robots_allow(jv rules, const char *path_and_query);

/* passages.c: an array of {heading, text}.  A code block is cut only if it is very long. */
jv doc_passages(const char *text);

/* index.c */
struct doc_index;
int doc_index_load(const char *pages_path, struct doc_index **index, struct error *err);
/* The passages that fit best, as {source, title, text}, of at most budget characters in all. */
int doc_index_pick(struct doc_index *index, const char *task, const char *complaint,
    long long budget, jv *context, struct error *err);
void doc_index_free(struct doc_index *index);
