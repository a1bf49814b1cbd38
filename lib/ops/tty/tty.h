/*
 * sbx-exec --tty.  The guest's terminal is inside its sandbox, and only bytes pass between that and
 * the user's.
 */
#pragma once
#include "ops/ops.h"

/* options.c: checks the flags against --tty, and fills in its defaults. */
int tty_prepare(struct sbx_exec_flags *flags, bool fresh, struct error *err);

/* session.c: works like box_exec(), with keys from the command's input_fd and output to stdout. */
int tty_run(
    struct sbx *box, const struct sbx_command *command, struct sbx_outcome *, struct error *err);
