/* sbx-ls: list a folder of a sandbox. */
#include <string.h>

#include "sbx/sbx.h"

#define LISTING_LIMIT (20 << 20) /* about 150,000 entries */
#define ENTRY_SIZE 100

struct listing {
	struct tree_sink sink;
	const char *path;
	struct sbx_tally tally;
	size_t size;
};

static int
add_entry(struct tree_sink *sink, const struct tree_entry *entry, struct error *err)
{
	static const char *const types[] = { [TREE_FILE] = "file",
		[TREE_FOLDER] = "directory",
		[TREE_LINK] = "symlink",
		[TREE_SPECIAL] = "special" };
	struct listing *listing = (struct listing *)sink;
	AUTO_FREE char *path = sbx_join(listing->path, entry->path),
	               *mode = xformat("%03o", entry->mode);

	listing->size += ENTRY_SIZE + json_escaped_size(path, strlen(path)) +
	    json_escaped_size(entry->target, strlen(entry->target));
	if (listing->size > LISTING_LIMIT)
		return fail(err, "too_large", "the listing passes the limit of 20 MiB");
	if (*entry->path || entry->type != TREE_FOLDER)
		json_push(&listing->tally.items,
		    json_object("path", json_text(path), "type", json_text(types[entry->type]),
		        "size", json_count(entry->size), "mode", json_text(mode), "mtime",
		        json_count(entry->mtime_ns / 1000000000), "target",
		        json_text(entry->type == TREE_LINK ? entry->target : NULL)));
	return 0;
}

static int
work(jv *record, struct error *err)
{
	WORDS_AUTO struct words paths = { 0 };
	struct sbx box;
	int status = 0;

	if (sbx_find(*record, &box, err) < 0 || sbx_paths(*record, ".", &paths, err) < 0)
		return -1;

	struct listing listing = { { add_entry, NULL }, .tally.items = jv_array() };

	for (size_t i = 0; status == 0 && i < paths.count; i++) {
		listing.path = paths.at[i];
		if (sbx_check_path(listing.path, err) < 0 ||
		    box.backend->get(box.name, listing.path, 1, &listing.sink, err) < 0)
			status = sbx_tally_add(
			    &listing.tally, json_object("path", json_text(listing.path)), -1, err);
	}
	return sbx_tally_end(&listing.tally, record, "entries", status, err);
}

int
main(int argc, char **argv)
{
	static const struct tool tool = { "sbx-ls", "[PATH...]",
		"List a folder of the sandbox, by default its workdir.",
		.options = { sbx_target_options }, .work = work };

	sbx_start(&tool, argc, argv);
	return tool_run();
}
