/*
 * The links of a hostile tree.  They are made last, since only then is it known where each leads.
 * One is kept if it ends at something that came with the tree, or at nothing inside the tree.
 */
#pragma once
#include <sys/stat.h>

#include "base/buf.h"

/* Start from { 0 }.  Paths start at the directory that the tree is written into. */
struct tree_links {
	struct buf waiting; /* of struct link */
	struct buf arrived; /* the identities of the tree's files and directories */
	size_t size;        /* of the links' paths and targets */
};

void tree_links_note_arrival(struct tree_links *links, const struct stat *info);
/* Returns 1, or 0 if the target's own text leaves the tree, so that the link is dropped now. */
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
