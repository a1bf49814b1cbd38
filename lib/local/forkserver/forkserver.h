/*
 * --warm: starts a Python command as a copy of an interpreter that has imported its modules.
 *
 * The interpreter starts once, in a template sandbox, and forks.  share/guest/warm/ prints the
 * child's memory as a snapshot, which the tool keeps in a sealed memfd and never reads.  The
 * template is then deleted.  A warm command is confined exactly as a cold one is.  Only its last
 * step differs: it maps the snapshot and jumps into it, where a cold command executes Python.
 */
#pragma once
#include "sandbox/backend.h"

/* python.c: a command that begins with `env K=V...` or not, and then runs Python. */
struct python_command {
	size_t program; /* the index of the interpreter's name; the variables come before it */
	size_t rest;    /* the index of the first word after the interpreter's options */
};
/* Returns false if the command is anything else, or has an option that needs a cold start. */
bool python_recognize(const struct strvec *argv, struct python_command *python);

/* snapshots.c */
/* Notes how a sandbox was made, so that templates can be made alike.  Returns NULL if it cannot. */
const struct recipe *recipe_remember(const struct buf *fields, const struct strvec *preload);
void local_warm(
    const struct sbx *box, struct sbx_command *command, const struct sbx_runner *runner);

/* template.c: returns a snapshot of the interpreter that this command starts, with no program. */
int template_snapshot(const struct buf *fields, const struct sbx_command *interpreter,
    const struct sbx_runner *runner, struct error *err);

/*
 * resume.c runs in sbx-init's program, which a confined command has executed with its own arguments
 * and variables, and these descriptors.  It returns only if the command must run cold.
 */
enum { RESUME_SNAPSHOT = 3, RESUME_REPORT, RESUME_FDS_END };
bool resume_is_wanted(void);
void resume(char **argv);
