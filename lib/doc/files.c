#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>

#include "base/os.h"
#include "base/text.h"
#include "doc/doc.h"

static int
by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void
add_file(const char *path, const char *type, const struct doc_limits *limits, jv *pages)
{
	BUF_AUTO struct buf bytes = { 0 };
	JSON_AUTO jv page = jv_null();
	struct error err;

	if (read_file(AT_FDCWD, path, limits->page_size, &bytes) < 0)
		say("skipped %s: %s", path,
		    errno == EFBIG ? "it passes --max-page-size" : strerror(errno));
	else if (doc_page(path, type, &bytes, &page, NULL, &err) < 0)
		say("skipped %s: %s", path, err.message);
	else
		json_push(pages, json_take(&page));
}

/* Skips links and hidden files inside a directory, because all that is read can reach a model. */
void
doc_crawl_files(const char *path, const struct doc_limits *limits, jv *pages)
{
	FTS *walk = fts_open(
	    (char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		const char *type = doc_type_of(entry->fts_name);
		bool named = entry->fts_level == 0;

		if (!named && *entry->fts_name == '.') {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_errno) {
			say("skipped %s: %s", entry->fts_path, strerror(entry->fts_errno));
		} else if (entry->fts_info == FTS_F ? type || named
		                                    : entry->fts_info == FTS_DEFAULT && named) {
			if (json_length(*pages) >= limits->max_pages ||
			    now_ms() >= limits->deadline) {
				say("stopped in %s at --max-pages or --timeout", path);
				break;
			}
			add_file(entry->fts_path, type ? type : "text/plain", limits, pages);
		}
	}
	if (walk)
		fts_close(walk);
}
