/* doc-crawl: print the pages of a site, or the files of a directory, as text. */
#include <string.h>

#include "base/os.h"
#include "doc/doc.h"
#include "ops/registry.h"
#include "tool/tool.h"

static struct doc_limits limits = { .depth = 2, .max_pages = 50, .page_size = 4 << 20 };
static long long timeout_ms = 120000;

static const struct cli_option options[] = {
	{ "depth", 0, "N", "follow links this far from the start (2)", .number = &limits.depth },
	{ "max-pages", 0, "N", "stop after this many pages (50)", .count = &limits.max_pages },
	{ "max-page-size", 0, "SIZE", "skip a larger page (4M)", .size = &limits.page_size },
	{ "timeout", 0, "DURATION", "stop after this long (2m)", .duration_ms = &timeout_ms },
	{ 0 },
};

static int
start(struct error *err)
{
	JSON_AUTO jv pages = jv_array();

	if (!tool_operands.count)
		return fail(
		    err, "usage", "there is nothing to crawl; give a URL, a file or a directory");
	if (limits.page_size > 32 << 20)
		return fail(err, "usage",
		    "--max-page-size cannot pass 32M, since a page must fit a record");
	limits.deadline = now_ms() + timeout_ms;
	for (size_t i = 0; i < tool_operands.count; i++)
		(strstr(tool_operands.at[i], "://") ? doc_crawl_web : doc_crawl_files)(
		    tool_operands.at[i], &limits, &pages);
	if (json_length(pages) == 0)
		return fail(err, "no_pages",
		    "no page could be read; give a URL, or HTML, Markdown, reStructuredText or text files");
	tool_take_records(pages);
	return 0;
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "doc-crawl", "URL|PATH...",
		"Print a {source, title, text} record for each page beneath each URL, file or directory.",
		.options = { options }, .start = start };

	return tool_main(&tool, cloud_services, argc, argv);
}
