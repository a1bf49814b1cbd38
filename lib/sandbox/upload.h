/* A file or directory of the host as a sandbox gets it: without what must stay at home. */
#pragma once
#include "tree/tree.h"
#include "json/json.h"

struct upload {
	struct tree_source source; /* feeds the tree to a sink */
	struct tree_sink filter, *next;
	const char *path;
	char *real_path;
	struct strvec excluded; /* real paths, which the upload owns */
	bool quiet;             /* say nothing of what is skipped */
	long long size;
	jv skipped;
	struct buf listed, names; /* of the files that describe the directory */
	struct buf counts;        /* for each depth, the files so far in the directory under way */
};

#define UPLOAD_AUTO __attribute__((cleanup(upload_release)))
struct upload upload_of(const char *host_path, const struct strvec *excluded);
/* After the feeding: an item of the record's "written", which names at most so many files. */
jv upload_item(struct upload *upload, const char *guest_path, size_t most_files);
void upload_release(struct upload *upload);
/* Whether the path is, or lies in, a directory that a tool keeps for itself, such as .git. */
bool upload_is_generated(const char *path);
