/* What the sbx- tools do to a record, written once above the backends. */
#pragma once
#include "record/record.h"
#include "sandbox/client.h"
#include "sandbox/names.h"
#include "tool/cli.h"
#include "tool/tool.h"

/* target.c: which sandbox is meant. */
extern const struct cli_option sbx_target_options[]; /* -s and -b */
extern const char *sbx_flag;                         /* the value of -s */
/* Checks -s and -b.  A tool uses it as its start, or calls it from its own. */
int sbx_start(struct error *err);
/* From "BACKEND:NAME", or a name on the backend of -b. */
int sbx_parse_id(const char *id, struct sbx *box, struct error *err);
/* The sandbox of -s, else the record's. */
int sbx_find(jv record, struct sbx *box, struct error *err);
/* A name for a new sandbox: that of -s, else a random one. */
int sbx_name_new(struct sbx *box, struct error *err);
/* One record for each live sandbox that has all these K=V labels, and the name of -s if given. */
int sbx_list(const struct strvec *labels, jv *records, struct error *err);
/* Ends the sandbox, if it is still there, and says so in the record. */
int sbx_delete(struct sbx *box, jv *record, struct error *err);

/* create.c */
extern struct sbx_spec sbx_spec;
extern const struct cli_option sbx_create_options[]; /* fills sbx_spec, but for its env */
/* Fails if they contradict each other. */
int sbx_check_create_flags(struct error *err);
int sbx_create(jv *record, struct sbx *box, struct error *err);

/* put.c: the record's files and then the host's paths, beneath `to` (or NULL). */
int sbx_put(const struct sbx *box, jv *record, const struct strvec *host_paths, const char *to,
    struct error *err);
extern struct strvec sbx_excluded;
extern const struct cli_option sbx_exclude_options[]; /* --exclude, which fills sbx_excluded */

/* get.c: each fills in the path's item of "fetched". */
int sbx_get_inline(const struct sbx *box, const char *path, jv *item, size_t *room, struct error *);
int sbx_get_raw(const struct sbx *box, const char *path, struct error *err);
int sbx_get_to(const struct sbx *box, const char *path, const char *directory, long long size_limit,
    jv *item, struct error *err);

/* exec.c */
struct sbx_exec_flags {
	struct strvec argv, env;
	const char *line, *cwd, *input;
	long long timeout_ms, max_output;
	enum record_stage stage;
	bool raw;
};
/* Fails unless the flags and the record make a whole command. */
int sbx_exec_check(jv record, const struct sbx_exec_flags *flags, struct error *err);
/* Sets "result" and gives the command's status. */
int sbx_exec(struct sbx *box, jv *record, const struct sbx_exec_flags *flags, struct error *);

/* paths.c: work on several paths, where one that fails does not stop the others. */
struct sbx_tally {
	jv items;
	int failures;
	struct error first;
};
struct sbx_path_work {
	const char *key;      /* of the record, for the items */
	const char *fallback; /* the path if none is named, or NULL */
	/* Fills in the path's item, or sets it to an array of other items. */
	int (*on_path)(
	    struct sbx_path_work *, const struct sbx *, const char *path, jv *item, struct error *);
};
/* Works on the operands, else on the record's "paths". */
int sbx_each_path(jv *record, struct sbx_path_work *work, struct error *err);
/* Takes the item over.  Gives -1 only if the failure is not this path's own. */
int sbx_tally_add(struct sbx_tally *tally, jv item, int status, const struct error *err);
/* Stores the items under key.  Takes the loop's status and gives the record's. */
int sbx_tally_end(struct sbx_tally *tally, jv *record, const char *key, int status, struct error *);
