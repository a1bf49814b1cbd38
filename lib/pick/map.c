/* The map: the symbols of the best files, and then the repository's paths, folded to fit. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "pick/picking.h"

#define MAP_PER_SYMBOL 500 /* A file may name one more symbol for so many bytes of the map. */

static void
describe_symbols(const struct candidate *file, size_t most, struct buf *line)
{
	const struct symbol *all = ITEMS(struct symbol, file->symbols);
	size_t count = ITEM_COUNT(struct symbol, file->symbols),
	       shown = count < most ? count : most;
	AUTO_FREE struct piece *best = xrealloc(NULL, (count + 1) * sizeof *best);

	for (size_t i = 0; i < count; i++)
		best[i] = (struct piece){ all[i].first, all[i].last, (int)i, all[i].score };
	rank_pieces_by_score(best, count);
	rank_pieces_by_place(best, shown);
	buf_format(line, "%s:", file->path);
	for (size_t i = 0; i < shown; i++) {
		const struct symbol *symbol = &all[best[i].symbol];

		buf_format(line, "%s %s%s%s %d", i ? "," : "",
		    symbol->parent < 0 ? "" : all[symbol->parent].name,
		    symbol->parent < 0 ? "" : ".", symbol->name, symbol->first);
	}
	if (shown < count)
		buf_format(line, ", and %zu more", count - shown);
	buf_add_string(line, "\n");
}

/* A directory is the files from first to end, whose paths share their first len bytes. */
struct directory {
	const struct repo_file *first, *end;
	size_t len;
};

static const struct repo_file *
end_of_subdirectory(const struct repo_file *file, const struct repo_file *end, size_t len)
{
	const char *path = file->path;

	while (file < end && strncmp(file->path, path, len) == 0)
		file++;
	return file;
}

/* Writes one line, with each subdirectory as its name and a count, and queues the subdirectories.
 */
static void
describe_directory(struct directory directory, size_t limit, struct buf *line, struct buf *queue)
{
	size_t unnamed = 0;

	buf_format(line, "%.*s:", directory.len ? (int)directory.len : 2,
	    directory.len ? directory.first->path : "./");
	for (int files = 0; files < 2; files++)
		for (const struct repo_file *file = directory.first, *next; file < directory.end;
		     file = next) {
			const char *name = file->path + directory.len, *slash = strchr(name, '/');
			size_t len = slash ? (size_t)(slash + 1 - file->path) : 0;

			next = slash ? end_of_subdirectory(file, directory.end, len) : file + 1;
			if (files == !!slash || (next == file + 1 && file->is_key))
				continue;
			if (slash)
				buf_add(queue, &(struct directory){ file, next, len },
				    sizeof directory);
			if (line->len + strlen(name) > limit)
				unnamed++;
			else if (slash)
				buf_format(
				    line, " %.*s/(%td)", (int)(slash - name), name, next - file);
			else
				buf_format(line, " %s", name);
		}
	if (unnamed)
		buf_format(line, " and %zu more", unnamed);
	buf_add_string(line, "\n");
}

static bool
holds_best_file(const struct picking *picking, const struct directory *directory)
{
	EACH (struct candidate *, file, picking->best)
		if (((*file)->is_taken || (*file)->is_held) &&
		    strncmp((*file)->path, directory->first->path, directory->len) == 0)
			return true;
	return false;
}

static void
add_if_room(struct buf *map, const struct buf *line, size_t limit)
{
	BUF_AUTO struct buf safe = { 0 };

	text_escape(&safe, line->data, line->len);
	if (map->len + safe.len <= limit)
		buf_add(map, safe.data, safe.len);
}

/* Directories are unfolded from the top down, and those that lead to a shown file go first. */
static void
describe_tree(const struct picking *picking, size_t limit, struct buf *map)
{
	const struct repo *repo = picking->repo;
	BUF_AUTO struct buf queue = { 0 }, later = { 0 }, line = { 0 };

	buf_add(&queue, &(struct directory){ repo->files, repo->files + repo->count },
	    sizeof(struct directory));
	for (int pass = 0; pass < 2; pass++) {
		struct buf *now = pass ? &later : &queue;

		for (size_t i = 0; i < ITEM_COUNT(struct directory, *now) && map->len + 40 < limit;
		     i++) {
			struct directory directory = ITEMS(struct directory, *now)[i];

			buf_resize(&line, 0);
			if (!pass && i && !holds_best_file(picking, &directory)) {
				buf_add(&later, &directory, sizeof directory);
				continue;
			}
			describe_directory(directory, (limit - map->len) / 3, &line, now);
			add_if_room(map, &line, limit);
		}
	}
}

void
map_describe(const struct picking *picking, size_t limit, struct buf *map)
{
	BUF_AUTO struct buf symbols = { 0 }, line = { 0 };

	EACH (struct candidate *, file, picking->best)
		if ((*file)->symbols.len && !(*file)->is_failing) {
			buf_resize(&line, 0);
			describe_symbols(*file, 4 + limit / MAP_PER_SYMBOL, &line);
			add_if_room(&symbols, &line, limit / 2);
		}
	if (symbols.len)
		buf_format(map, "Symbols, each with its line number:\n%s\n", symbols.data);
	buf_add_string(map, "Directories, each with its count of files:\n");
	if (picking->repo->count)
		describe_tree(picking, limit, map);
}
