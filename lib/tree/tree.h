/*
 * Copies files and directories.  A source feeds entries to a sink, each directory before its
 * contents.  The same walker and unpacker run on the host and in the guest, joined by a stream:
 *
 *     put:  tree_walk (host)  -> tree_encoder ... tree_decode -> tree_unpacker (guest)
 *     get:  tree_walk (guest) -> tree_encoder ... tree_decode -> tree_unpacker (host)
 */
#pragma once
#include <stdint.h>

#include "base/buf.h"
#include "tree/links.h"

enum tree_type { TREE_FILE, TREE_DIRECTORY, TREE_LINK, TREE_SPECIAL };
#define TREE_ANY_MODE (-1) /* An existing file keeps its mode, and a new one gets 644. */
#define TREE_NOW 0         /* As a time, this means the time of writing. */

struct tree_entry {
	const char *path; /* relative to the root, whose own path is "" */
	enum tree_type type;
	int mode;
	int64_t size; /* a file's size; for the root directory, the total, or 0 if unknown */
	int64_t mtime_ns, ctime_ns;
	const char *target; /* a link's target, or "" */
};

int64_t tree_nanoseconds(int64_t seconds, int64_t nanoseconds);

#define TREE_SKIP 1
struct tree_sink {
	/* Returns 0, -1 to stop the walk, or TREE_SKIP to skip the entry's contents. */
	int (*entry)(struct tree_sink *sink, const struct tree_entry *entry, struct error *err);
	/* Receives a file's bytes, and then an empty piece.  NULL asks for entries only. */
	int (*data)(struct tree_sink *sink, const char *bytes, size_t len, struct error *err);
};

struct tree_source {
	int (*feed)(struct tree_source *source, struct tree_sink *sink, struct error *err);
};

#define TREE_ANY_DEPTH (-1)
/* Like TREE_ANY_DEPTH, but does not follow path if it is a link, and skips other mounts. */
#define TREE_AS_IT_IS (-2)
/*
 * Feeds path to the sink, down to depth levels below it.  A link is followed only if it is path
 * itself.  After a file that cannot be read the walk goes on, and fails at its end.
 */
int tree_walk(const char *path, int depth, struct tree_sink *sink, struct error *err);
/* Removes name and all beneath it, whatever their modes and depth.  Follows no link. */
int tree_remove(int directory, const char *name);
/* Returns the path that is to be removed, which the caller frees, or NULL if it is refused. */
char *tree_path_to_remove(const char *path, bool recursive, struct error *err);

/* Returns whether no part of the path is empty, "." or "..". */
bool tree_stays_beneath(const char *path);
/* Works like openat(), but fails with ELOOP if any part of the path is a link. */
int tree_open_beneath(int directory, const char *path, int flags);
/* Keeps a directory open for the next path that lies in it.  Initialise it to { 0 }. */
struct tree_parent {
	struct buf path;
	int fd;
};
/* Returns a borrowed descriptor of the path's parent, opened by tree_open_beneath(), or -1. */
int tree_parent_open(struct tree_parent *parent, int directory, const char *path);
bool tree_parent_holds(const struct tree_parent *parent, const char *path);
void tree_parent_release(struct tree_parent *parent);

struct tree_encoder {
	struct tree_sink sink;
	int fd;
	bool broken; /* The other side has stopped reading. */
	/* If this is set, frames gather here and go in large writes.  Call tree_encode_flush()
	 * last. */
	struct buf *held;
};
struct tree_encoder tree_encoder(int fd, bool with_data);
int tree_encode_flush(struct tree_encoder *encoder, struct error *err);
/*
 * Makes this thread's streams fail once they have waited this long in all, plus a second for each
 * megabyte moved.  A guest could otherwise prolong a transfer for ever by sending slowly.
 */
void tree_limit_waiting(long long ms);
/* Ends the stream with its outcome: NULL, or the source's failure. */
int tree_encode_end(int fd, const struct error *failure);
/*
 * Feeds a stream to the sink, and returns the stream's outcome.  If the sink is NULL, only an
 * outcome may arrive.  The stream is not trusted: the sink sees only well-formed entries whose
 * paths stay beneath the root.
 */
int tree_decode(int fd, struct tree_sink *sink, struct error *err);

/* Writes a tree as `name` in `directory`, never through a link. */
struct tree_unpacker {
	struct tree_sink sink;
	int directory;
	const char *name;
	const char *prefix; /* goes before the path of an entry that cannot be written */
	bool keep_times;
	/*
	 * If this is set, the tree is untrusted.  Set-id bits, special files and the links that
	 * tree/links.h refuses are dropped and reported here.  If it is NULL, the tree is the
	 * user's own, and is written even into read-only directories.
	 */
	void (*dropped)(struct tree_unpacker *unpacker, const char *path, const char *why);
	int umask;
	/* Limits the size of all files together, plus a block for each entry.  0 means no limit. */
	int64_t size_limit;
	int64_t size, entries;

	struct buf path;  /* the current entry, relative to the directory */
	struct buf modes; /* read-only directories' modes, which are applied last */
	struct tree_parent parent;
	int file;
	char temporary[40]; /* the name under which each file or link is made */
	bool is_direct;     /* The open file has its own name instead. */
	struct tree_links links;
	int64_t mtime_ns;
	struct error failure; /* the first failure; later entries are still written */
};
struct tree_unpacker tree_unpacker(int directory, const char *name);
/* Always call this last.  It takes the status of the feed, and returns the overall outcome. */
int tree_unpack_end(struct tree_unpacker *unpacker, int status, struct error *err);
/* Removes the file that is half written.  Safe in a signal handler. */
void tree_unpack_abandon(const struct tree_unpacker *unpacker);
/* Fails with disk_full if size bytes cannot fit in room.  A room below zero is unknown. */
int tree_check_room(const char *path, int64_t size, int64_t room, struct error *err);
