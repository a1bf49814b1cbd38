/* Crawls a site breadth first, beneath the start URL.  The order does not depend on timing. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "base/secrets.h"
#include "base/text.h"
#include "doc/doc.h"
#include "doc/fetch.h"
#include "http/http.h"

#define MAX_REDIRECTS 5
#define ROBOTS_LIMIT (512 << 10)
/* Pages that fail or are empty must not keep a crawl going for ever. */
#define REQUESTS_PER_PAGE 4

struct crawl {
	const struct doc_limits *limits;
	jv *pages;
	struct buf scope; /* the URL that pages start with, without its final slash */
	jv queue;         /* of {url, depth, redirects} */
	jv seen, got;     /* URLs, as keys */
	jv robots;
};

static const char *
path_of(const char *url)
{
	return strchr(strstr(url, "://") + 3, '/');
}

static bool
same_host(const char *a, const char *b)
{
	a = strstr(a, "://") + 3;
	b = strstr(b, "://") + 3;
	return strncmp(a, b, strcspn(a, "/") + 1) == 0;
}

/* Returns false if the server fails to deliver robots.txt, in which case nothing may be crawled. */
static bool
read_robots(struct crawl *crawl, const char *start)
{
	AUTO_FREE char *url = http_resolve(start, "/robots.txt");

	for (int redirects = 0;; redirects++) {
		__attribute__((cleanup(fetch_release))) struct fetch fetch = { url, ROBOTS_LIMIT };

		fetch_all(&fetch, 1, crawl->limits->deadline);

		AUTO_FREE char *next =
		    fetch.location.len ? http_resolve(url, fetch.location.data) : NULL;

		if (!fetch.status || fetch.status >= 500) {
			say("skipped %s: its robots.txt cannot be read: %s", start,
			    buf_string(&fetch.failure));
			return false;
		}
		if (!next || !same_host(next, url) || redirects == MAX_REDIRECTS) {
			json_replace(&crawl->robots,
			    robots_parse(fetch.status == 200 ? buf_string(&fetch.body) : ""));
			return true;
		}
		free_pointer(&url);
		url = xformat("%s", next);
	}
}

/* If the start URL names a file, such as index.html, the scope is that file's directory. */
static bool
set_scope(struct crawl *crawl, const char *start)
{
	AUTO_FREE char *bare = xformat("%.*s", (int)strcspn(start, "?"), start);
	const char *last = strrchr(bare, '/');
	bool in_directory = !last[1] || doc_type_of(last) || strcmp(last, "/index") == 0 ||
	    fnmatch("*.php", last, 0) == 0;

	buf_resize(&crawl->scope, 0);
	buf_add(&crawl->scope, bare, in_directory ? (size_t)(last - bare) : strlen(bare));
	return read_robots(crawl, start);
}

static bool
in_scope(const struct crawl *crawl, const char *url)
{
	return text_starts(url, crawl->scope.data) && strchr("/?", url[crawl->scope.len]);
}

static bool
is_download(const char *url)
{
	return fnmatch("*.@(png|jpg|jpeg|gif|svg|ico|pdf|zip|gz|bz2|xz|whl|epub|mp4|css|js|ipynb)",
	           url, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void
enqueue(struct crawl *crawl, const char *url, double depth, double redirects)
{
	/* A directory and its index.html are one page. */
	size_t len = strlen(url) - (fnmatch("*/index.html", url, 0) == 0 ? 10 : 0);
	AUTO_FREE char *key = xformat("%.*s", (int)len, url);

	if ((!redirects && json_has(json_key(crawl->seen, key), "")) || is_download(url) ||
	    json_length(crawl->queue) >=
	        REQUESTS_PER_PAGE * crawl->limits->max_pages + MAX_REDIRECTS)
		return;
	json_set(&crawl->seen, key, jv_true());
	if (robots_allow(crawl->robots, path_of(url)))
		json_push(&crawl->queue,
		    json_object("url", json_text(url), "depth", jv_number(depth), "redirects",
		        jv_number(redirects)));
	else if (depth == 0)
		say("skipped %s: robots.txt forbids it", url);
}

/* Only a redirect of the start URL may move the scope, and only within the same host. */
static void
follow_redirect(struct crawl *crawl, const struct fetch *fetch, jv item)
{
	AUTO_FREE char *url = http_resolve(fetch->url, fetch->location.data),
	               *shown = without_passwords(fetch->location.data);
	double depth = json_number(item, "depth"), redirects = json_number(item, "redirects") + 1;

	if (!url || redirects > MAX_REDIRECTS ||
	    !(depth == 0 ? same_host(url, fetch->url) : in_scope(crawl, url)))
		say("skipped %s: it redirects to %s", fetch->url, shown);
	else if (in_scope(crawl, url) || set_scope(crawl, url))
		enqueue(crawl, url, depth, redirects);
}

static void
follow_links(struct crawl *crawl, const char *page, jv links, double depth)
{
	const char *named_base = json_string(json_item(links, 0), "");
	AUTO_FREE char *base = http_resolve(page, named_base);

	JSON_EACH (link, links) {
		AUTO_FREE char *url = link.index
		    ? http_resolve(base ? base : page, json_string(link.value, ""))
		    : NULL;

		if (url && in_scope(crawl, url))
			enqueue(crawl, url, depth, 0);
	}
}

static void
take(struct crawl *crawl, const struct fetch *fetch, jv item)
{
	const char *type = fetch->type.len ? fetch->type.data : "text/html",
	           *by_name = doc_type_of(fetch->url);
	JSON_AUTO jv page = jv_null(), links = jv_null();
	double depth = json_number(item, "depth");
	struct error err;

	/* Servers often do not know .md and .rst. */
	if (!text_starts(type, "text/") && !strstr(type, "html"))
		type = by_name;
	if (fetch->location.len)
		follow_redirect(crawl, fetch, item);
	else if (fetch->status != 200)
		say("skipped %s: %s", fetch->url, buf_string(&fetch->failure));
	else if (!type || json_has(json_key(crawl->got, fetch->url), ""))
		return;
	else if (doc_page(fetch->url, type, &fetch->body, &page, &links, &err) < 0)
		say("skipped %s: %s", fetch->url, err.message);
	else
		json_push(crawl->pages, json_take(&page));
	json_set(&crawl->got, fetch->url, fetch->status == 200 ? jv_true() : jv_null());
	if (depth < (double)crawl->limits->depth)
		follow_links(crawl, fetch->url, links, depth + 1);
}

static void
work_through_queue(struct crawl *crawl)
{
	for (int next = 0, count; next < json_length(crawl->queue); next += count) {
		long long room = crawl->limits->max_pages - json_length(*crawl->pages);
		struct fetch fetches[FETCH_AT_ONCE] = { 0 };
		char words[64];

		if (room <= 0 || now_ms() >= crawl->limits->deadline) {
			say("stopped in %s at %s", crawl->scope.data,
			    room <= 0 ? "--max-pages" : "--timeout");
			return;
		}
		for (count = 0; count < FETCH_AT_ONCE && count < room &&
		     next + count < json_length(crawl->queue);
		     count++)
			fetches[count] = (struct fetch){
				json_string(json_item(crawl->queue, next + count), "url"),
				crawl->limits->page_size
			};
		fetch_all(fetches, count, crawl->limits->deadline);
		for (int i = 0; i < count; i++) {
			take(crawl, &fetches[i], json_item(crawl->queue, next + i));
			fetch_release(&fetches[i]);
		}
		snprintf(words, sizeof words, "%d pages, %d more found", json_length(*crawl->pages),
		    json_length(crawl->queue) - next - count);
		say_progress(words);
	}
}

void
doc_crawl_web(const char *url, const struct doc_limits *limits, jv *pages)
{
	struct crawl crawl = { limits, pages, .queue = jv_array(), .seen = jv_object(),
		.got = jv_object(), .robots = jv_null() };
	AUTO_FREE char *start = http_resolve(url, "");

	/* A login with no user's name passes http_resolve(). */
	if (!start || memchr(start, '@', path_of(start) - start)) {
		say("skipped a URL: it is malformed, or holds a login, which would reach the model");
	} else if (set_scope(&crawl, start)) {
		enqueue(&crawl, start, 0, 0);
		work_through_queue(&crawl);
	}
	say_progress("");
	buf_release(&crawl.scope);
	json_release(&crawl.queue);
	json_release(&crawl.seen);
	json_release(&crawl.got);
	json_release(&crawl.robots);
}
