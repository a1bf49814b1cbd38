/*
 * The links of an untrusted tree.  They are made last, because only then is it known where each
 * leads.  A link is kept if it leads to something that came with the tree, or to a missing path
 * inside the tree.
 */
#pragma once
#include <sys/stat.h>

#include "base/buf.h"

/* Start from { 0 }.  Paths start at the directory that the tree is written into. */
struct tree_links {
	struct buf waiting; /* an array of struct link */
	struct buf arrived; /* the identities of the tree's files and directories */
	size_t size;        /* the bytes in the links' paths and targets */
};

void tree_links_note_arrival(struct tree_links *links, const struct stat *info);
/*
 * Returns 1, or 0 if the target's text alone shows that it leaves the tree, which drops the link.
 */
int tree_links_add(struct tree_links *links, const char *path, const char *path_in_tree,
    const char *target, struct error *err);

struct tree_link_maker {
	int directory;
	void *owner;
	int (*make)(void *owner, const char *path, const char *target);
	void (*drop)(void *owner, const char *path, const char *why);
};
/* Makes or drops each link, and releases the list. */
void tree_links_finish(struct tree_links *links, const struct tree_link_maker *maker);
