/*
 * A file or a directory in motion: a source feeds entries to a sink, each directory before what it
 * holds. The same walker and the same unpacker run on the host and in the guest, joined by a
 * stream:
 *
 *     put:  tree_walk (host)  -> tree_encoder ... tree_decode -> tree_unpacker (guest)
 *     get:  tree_walk (guest) -> tree_encoder ... tree_decode -> tree_unpacker (host)
 */
#pragma once
#include <stdint.h>

#include "base/buf.h"
#include "tree/links.h"

enum tree_type { TREE_FILE, TREE_DIRECTORY, TREE_LINK, TREE_SPECIAL };
#define TREE_ANY_MODE (-1) /* keep the mode of a file that is there, else 644 */

struct tree_entry {
	const char *path; /* from the root, whose own path is "" */
	enum tree_type type;
	int mode;
	int64_t size; /* of a file; of the root directory, that of all its files, or 0 if unknown */
	int64_t mtime_ns, ctime_ns;
	const char *target; /* of a link; else "" */
};

#define TREE_SKIP 1
struct tree_sink {
	/* Gives 0, -1 to stop everything, or TREE_SKIP to pass over the file's or directory's
	 * contents. */
	int (*entry)(struct tree_sink *sink, const struct tree_entry *entry, struct error *err);
	/* A file's bytes, in pieces; an empty piece ends it.  NULL if only entries are wanted. */
	int (*data)(struct tree_sink *sink, const char *bytes, size_t len, struct error *err);
};

struct tree_source {
	int (*feed)(struct tree_source *source, struct tree_sink *sink, struct error *err);
};

#define TREE_ANY_DEPTH (-1)
/* Any depth too, but without following path if it is a link, and without other mounts. */
#define TREE_AS_IT_IS (-2)
/*
 * Feeds path to the sink, down to depth levels below it.  A link is followed only if it is path
 * itself.  After a file that cannot be read the walk goes on, and fails at its end.
 */
int tree_walk(const char *path, int depth, struct tree_sink *sink, struct error *err);
/* Removes name and all beneath it, whatever their modes and depth.  Follows no link. */
int tree_remove(int directory, const char *name);
/* A user's path as it is to be removed, in new memory; NULL if it is refused. */
char *tree_path_to_remove(const char *path, bool recursive, struct error *err);

struct tree_encoder {
	struct tree_sink sink;
	int fd;
	bool broken; /* the other side stopped reading */
};
struct tree_encoder tree_encoder(int fd, bool with_data);
/*
 * From now on, streams fail once they have kept us waiting this long, plus a second for each
 * megabyte moved.  A guest could otherwise draw a transfer out for ever, a drop at a time.
 */
void tree_limit_waiting(long long ms);
/* Ends the stream with its outcome: NULL, or the source's failure. */
int tree_encode_end(int fd, const struct error *failure);
/*
 * Feeds a stream to the sink (NULL if only the outcome may come) and gives that outcome.  The
 * stream is not trusted: the sink sees only well-formed entries whose paths stay beneath the root.
 */
int tree_decode(int fd, struct tree_sink *sink, struct error *err);

/* Writes a tree as `name` in `directory`, never through a link. */
struct tree_unpacker {
	struct tree_sink sink;
	int directory;
	const char *name;
	bool keep_times;
	/*
	 * If set, the tree is hostile: set-id bits and the links that tree/links.h refuses are
	 * dropped too.  If not, it is the user's own, and is written into read-only directories as
	 * well.
	 */
	void (*dropped)(struct tree_unpacker *unpacker, const char *path, const char *why);
	int umask;
	int64_t
	    size_limit; /* of all files together, with a block for each entry inside; 0 for none */
	int64_t size, entries;

	struct buf path;  /* of the entry under way, from the directory */
	struct buf modes; /* of read-only directories, which wait until their contents are in */
	int parent, file;
	char temporary[40]; /* the name under which each file or link is made */
	struct tree_links links;
	int64_t mtime_ns;
	struct error failure; /* the first; later entries are still written */
};
struct tree_unpacker tree_unpacker(int directory, const char *name);
/* Always call this last.  Takes the feeding's status and gives the whole outcome. */
int tree_unpack_end(struct tree_unpacker *unpacker, int status, struct error *err);
/* Removes the file that is half written.  Safe in a signal handler. */
void tree_unpack_abandon(const struct tree_unpacker *unpacker);
/* Fails with disk_full if size bytes cannot fit in room.  A room below zero is unknown. */
int tree_check_room(const char *path, int64_t size, int64_t room, struct error *err);
