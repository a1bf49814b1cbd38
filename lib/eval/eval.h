/*
 * Runs cells of Python in a sandbox's interpreter, whose source is in share/guest/eval.
 *
 *     tool --- stream of frames --- server --- packets, and two pipes for each cell --- worker
 *
 * The first cell starts the server as an ordinary command.  The server forks the worker, which
 * holds the state and runs the cells.  Since the server runs none, it can interrupt or kill the
 * worker, and say how that ended.  Both are guests, so nothing that they send is trusted.
 */
#pragma once
#include "eval/reply.h"
#include "sandbox/backend.h"

#define EVAL_CODE_LIMIT (8 << 20)
/* How long a cell may go on after it has been interrupted. */
#define EVAL_GRACE_MS 3000

/* cell.c: runs the code, and fills in the reply, whose listener must be set. */
int eval_cell(struct sbx *box, const char *code, size_t len, long long timeout_ms,
    struct eval_reply *reply, struct error *err);
/* Fails with too_large, for code that passes the limit. */
int eval_refuse_size(struct error *err);

/* interpreter.c */
/* Works like box_connect(), for the server, which is started if none listens. */
int interpreter_connect(struct sbx *box, int64_t *oom_kills, struct error *err);
/* Notes that the loss of the state has been reported.  Fails if the whole sandbox has gone. */
int interpreter_forget(const struct sbx *box, struct error *err);
