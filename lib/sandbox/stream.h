/* The tool's end of WIRE_STREAM: connections to a guest's servers, and terminals. */
#pragma once
#include <termios.h>

#include "sandbox/client.h"
#include "wire/frames.h"

/*
 * Returns a stream socket that is connected to a listener of the guest.  The address is "tcp:PORT"
 * on the guest's loopback, or "unix:NAME" for an abstract socket.  Fails with connection_refused if
 * nothing listens there.  The other end is the guest's, so never send a descriptor on it, and never
 * wait on it without a limit.  It is non-blocking and must stay so: with urgent data, a guest can
 * make poll() report input that read() would wait for.
 */
int box_connect(const struct sbx *box, const char *address, int64_t *oom_kills, struct error *err);
/* The same in two steps.  The first returns a socket, which is readable once the second is due. */
int box_connect_start(const struct sbx *box, const char *address, struct error *err);
int box_connect_finish(const struct sbx *box, int reply, struct error *err);
/*
 * Fails if box_connect() could never reach this address, but makes no connection.  Returns a
 * descriptor that becomes readable when the sandbox ends.
 */
int box_hold(const struct sbx *box, const char *address, struct error *err);
/*
 * Returns how many processes have been killed at the memory limit so far, or -1.  box_connect()
 * also stores this count, unless oom_kills is NULL.
 */
int64_t box_count_oom_kills(const struct sbx *box);

/* A command that runs on a terminal inside the sandbox.  Closing `reply` kills it. */
struct box_terminal {
	int stream; /* It takes the frames of wire/frames.h, and gives the terminal's output. */
	int reply;
};
/* Uses the command's argv, env, cwd and timeout.  erase is the key that deletes, or 0. */
int box_terminal_open(struct sbx *box, const struct sbx_command *command, struct winsize size,
    cc_t erase, struct box_terminal *terminal, struct error *err);
/* Kills the command and waits for that. */
void box_terminal_kill(const struct sbx *box, struct box_terminal *terminal);
/* Says how the command ended.  Call it once the stream has ended. */
int box_terminal_outcome(const struct sbx *box, const struct box_terminal *terminal,
    struct sbx_outcome *outcome, struct error *err);
void box_terminal_close(struct box_terminal *terminal);
