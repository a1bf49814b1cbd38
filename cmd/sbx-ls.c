/* sbx-ls: list a directory of a sandbox. */
#include <string.h>

#include "ops/ops.h"
#include "ops/registry.h"

#define LISTING_LIMIT (20 << 20) /* about 150,000 entries */
#define ENTRY_SIZE 100

struct listing {
	struct tree_sink sink;
	const char *path;
	jv items;
};

static size_t listed; /* the bytes listed so far, over all of the record's paths */

static int
add_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	static const char *const types[] = { [TREE_FILE] = "file",
		[TREE_DIRECTORY] = "directory",
		[TREE_LINK] = "symlink",
		[TREE_SPECIAL] = "special" };
	struct listing *listing = (struct listing *)sink;
	AUTO_FREE char *path = sbx_join(listing->path, entry->path),
	               *mode = xformat("%03o", entry->mode);

	listed += ENTRY_SIZE + json_escaped_size(path, strlen(path)) +
	    json_escaped_size(entry->target, strlen(entry->target));
	if (listed > LISTING_LIMIT)
		return fail(err, "too_large", "the listing passes the limit of 20 MiB");
	if (*entry->path || entry->type != TREE_DIRECTORY)
		json_push(&listing->items,
		    json_object("path", json_text(path), "type", json_text(types[entry->type]),
		        "size", json_count(entry->size), "mode", json_text(mode), "mtime",
		        json_count(entry->mtime_ns / 1000000000), "target",
		        json_text(entry->type == TREE_LINK ? entry->target : NULL)));
	return 0;
}

static int
list(struct sbx_path_work *work, const struct sbx *box, const char *path, jv *item,
    struct error *err)
{
	struct listing listing = { { add_entry, NULL }, path, jv_array() };
	int status = box_get(box, path, 1, &listing.sink, err);

	(void)work;
	if (status == 0)
		json_replace(item, json_take(&listing.items));
	json_release(&listing.items);
	return status;
}

static int
work(jv *record, struct error *err)
{
	listed = 0;
	return sbx_each_path(
	    record, &(struct sbx_path_work){ "entries", ".", list, .expands = true }, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-ls", "[PATH...]",
		"List a directory of the sandbox, by default its workdir.",
		.options = { sbx_target_options }, .start = sbx_start, .work = work };

	return tool_main(&tool, cloud_services, argc, argv);
}
