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
/* Returns the media type for a file name, or NULL if the file is not documentation. */
const char *doc_type_of(const char *name);

/* html.c: links gets the page's <base>, then the main content's links, and then all the others. */
int doc_html(const struct buf *bytes, const char *charset, struct buf *title, struct buf *text,
    jv *links, struct error *err);

/* web.c and files.c: each adds to pages, and warns of what it cannot get. */
void doc_crawl_web(const char *url, const struct doc_limits *limits, jv *pages);
void doc_crawl_files(const char *path, const struct doc_limits *limits, jv *pages);

/* robots.c: RFC 9309.  robots_parse() returns an array of the rules that apply to us. */
jv robots_parse(const char *text);
bool robots_allow(jv rules, const char *path_and_query);

/* passages.c: returns an array of {heading, text}.  Only a very long code block is split. */
jv doc_passages(const char *text);

/* index.c */
struct doc_index;
int doc_index_load(const char *pages_path, struct doc_index **index, struct error *err);
/* Adds the best passages to context, as {source, title, text}, up to budget characters in all. */
int doc_index_pick(struct doc_index *index, const char *task, const char *complaint,
    long long budget, jv *context, struct error *err);
void doc_index_free(struct doc_index *index);

struct doc_passage {
	const char *heading, *text;
	size_t len;
	double score; /* from 0, if no word matches, to 1 for the best passage */
};
/* Scores passages that the caller has cut, by the first words of the query. */
int doc_score(struct doc_passage *passages, size_t count, const char *query, struct error *err);
