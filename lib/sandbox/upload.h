/*
 * Sends a host file or directory to a sandbox, without .env files, special files or excluded paths.
 */
#pragma once
#include "tree/tree.h"
#include "json/json.h"

struct upload {
	struct tree_source source; /* feeds the tree to a sink */
	struct tree_sink filter, *next;
	const char *path;
	char *real_path;
	struct strvec excluded; /* real paths, which the upload owns */
	bool quiet;             /* Skipped files are not announced. */
	long long size;
	jv skipped;
	struct buf listed, names; /* the files that upload_item() may list, and their paths */
	struct buf counts;        /* for each depth, the files seen in the current directory */
};

#define UPLOAD_AUTO __attribute__((cleanup(upload_release)))
struct upload upload_of(const char *host_path, const struct strvec *excluded);
/* Returns an item of the record's "written" that lists at most most_files.  Feed the tree first. */
jv upload_item(struct upload *upload, const char *guest_path, size_t most_files);
void upload_release(struct upload *upload);
/* Returns whether the path is, or lies in, a directory that a tool generates, such as .git. */
bool upload_is_generated(const char *path);
extern const char *const upload_generated_names[]; /* ends with NULL */
