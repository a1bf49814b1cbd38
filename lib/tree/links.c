#include "tree/links.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SIZE_LIMIT (64 << 20)
#define MAX_HOPS 40 /* as in Linux */

struct link {
	char *path, *target;
	enum { WAITING, UNDER_WAY, MADE, DROPPED } state;
};

struct identity {
	uint64_t device, inode;
};

struct resolver {
	struct link *links;
	size_t count;
	const struct buf *arrived;
	const struct tree_link_maker *maker;
	int depth; /* the number of links that are being resolved */
};

/*
 * A target may have ".." only at its start, and may not climb above the tree's root.  A ".." after
 * a name cannot be checked, because that name may be, or later become, a link itself.
 */
static bool
stays_inside(const char *path, const char *target)
{
	int depth = 0;
	bool descended = false;

	if (!*path || *target == '/')
		return false;
	for (; *path; path++)
		depth += *path == '/';
	for (size_t len; *target; target += len + (target[len] == '/')) {
		len = strcspn(target, "/");
		if (len == 2 && strncmp(target, "..", 2) == 0) {
			if (descended || --depth < 0)
				return false;
		} else if (len > 1 || (len == 1 && *target != '.')) {
			descended = true;
		}
	}
	return true;
}

void
tree_links_note_arrival(struct tree_links *links, const struct stat *info)
{
	const struct identity identity = { info->st_dev, info->st_ino };

	buf_add(&links->arrived, &identity, sizeof identity);
}

int
tree_links_add(struct tree_links *links, const char *path, const char *path_in_tree,
    const char *target, struct error *err)
{
	bool inside = stays_inside(path_in_tree, target);

	links->size += sizeof(struct link) + strlen(path) + strlen(target);
	if (links->size > SIZE_LIMIT)
		return fail(err, "too_large", "the directory's links pass the limit of 64 MiB");

	const struct link link = { xformat("%s", path), xformat("%s", target),
		inside ? WAITING : DROPPED };

	buf_add(&links->waiting, &link, sizeof link);
	return inside;
}

static int
by_identity(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct identity));
}

static int
by_path(const void *a, const void *b)
{
	return strcmp(((const struct link *)a)->path, ((const struct link *)b)->path);
}

static bool
has_arrived(const struct resolver *resolver, const struct stat *info)
{
	const struct identity identity = { info->st_dev, info->st_ino };

	return bsearch(&identity, buf_string(resolver->arrived),
	    resolver->arrived->len / sizeof identity, sizeof identity, by_identity);
}

static struct link *
link_at(const struct resolver *resolver, const char *path)
{
	const struct link key = { (char *)path };

	return bsearch(&key, resolver->links, resolver->count, sizeof key, by_path);
}

static void
go_up(struct buf *path)
{
	const char *slash = strrchr(path->data, '/');

	buf_resize(path, slash ? slash - path->data : 0);
}

static void decide(struct resolver *resolver, struct link *link);

/*
 * Follows the link, whose path is in `at`, and leaves its destination in `at`.  Returns the reason
 * to drop the link, or NULL.
 */
static const char *
follow(struct resolver *resolver, const struct link *link, struct buf *at, int *hops)
{
	const char *name = link->target, *why = NULL;
	struct stat info;

	go_up(at);
	for (size_t len; *name && !why; name += len + (name[len] == '/')) {
		len = strcspn(name, "/");
		if (len <= 2 && strncmp(name, "..", len) == 0) {
			if (len == 2)
				go_up(at);
			continue;
		}
		buf_format(at, "%s%.*s", at->len ? "/" : "", (int)len, name);

		struct link *next = link_at(resolver, at->data);

		if (next) {
			decide(resolver, next);
			why = next->state == DROPPED ? "a link to a link that was dropped"
			    : next->state != MADE || ++*hops >= MAX_HOPS
			    ? "a link in a loop, or in too long a chain"
			    : follow(resolver, next, at, hops);
		} else if (fstatat(resolver->maker->directory, at->data, &info,
		               AT_SYMLINK_NOFOLLOW) < 0) {
			return errno == ENOENT || errno == ENOTDIR
			    ? NULL
			    : "a link that cannot be followed";
		} else if (S_ISLNK(info.st_mode) || !has_arrived(resolver, &info)) {
			why = "a link to something that was already on the host";
		}
	}
	return why;
}

/*
 * Makes or drops the link.  The links along its target are decided first, so that the check sees
 * what is really there.
 */
static void
decide(struct resolver *resolver, struct link *link)
{
	const struct tree_link_maker *maker = resolver->maker;
	BUF_AUTO struct buf at = { 0 };
	int hops = 0;

	if (link->state != WAITING || resolver->depth == MAX_HOPS)
		return;
	link->state = UNDER_WAY;
	resolver->depth++;
	buf_add_string(&at, link->path);

	const char *why = follow(resolver, link, &at, &hops);

	resolver->depth--;
	if (why)
		maker->drop(maker->owner, link->path, why);
	link->state =
	    why || maker->make(maker->owner, link->path, link->target) < 0 ? DROPPED : MADE;
}

void
tree_links_finish(struct tree_links *links, const struct tree_link_maker *maker)
{
	struct resolver resolver = { (struct link *)links->waiting.data,
		links->waiting.len / sizeof(struct link), &links->arrived, maker };

	if (resolver.count)
		qsort(resolver.links, resolver.count, sizeof(struct link), by_path);
	if (resolver.count && links->arrived.len)
		qsort(links->arrived.data, links->arrived.len / sizeof(struct identity),
		    sizeof(struct identity), by_identity);
	/* Look each link up by path, so that a duplicate cannot replace one that was checked. */
	for (size_t i = 0; i < resolver.count; i++)
		decide(&resolver, link_at(&resolver, resolver.links[i].path));
	for (size_t i = 0; i < resolver.count; i++) {
		free(resolver.links[i].path);
		free(resolver.links[i].target);
	}
	buf_release(&links->waiting);
	buf_release(&links->arrived);
}
