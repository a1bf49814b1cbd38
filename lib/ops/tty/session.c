/* Copies keys to a terminal in the sandbox, and its output to stdout, until its command ends. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/os.h"
#include "ops/tty/console.h"
#include "ops/tty/tty.h"
#include "sandbox/stream.h"
#include "tool/output.h"

/*
 * So much may wait for a guest that does not read.  Further input waits with its sender, except
 * that a keyboard is still read for the tilde, and its other keys are dropped.
 */
#define UNSENT_LIMIT (4 << 20)
/* No signal says that a running job has been brought to the foreground, so we look this often. */
#define FOREGROUND_CHECK_MS 100
#define CTRL_Z 0x1a

struct session {
	const struct sbx *box;
	struct box_terminal terminal;
	int input; /* -1 once it has ended */
	bool is_typed;
	struct buf unsent;
	enum { AT_LINE_START, AFTER_TILDE, IN_LINE } place;
	enum { RUNNING, COMMAND_ENDED, USER_LEFT } state;
};

static void
suspend(struct session *session, bool whole_job)
{
	console_suspend(whole_job);
	frames_add_size(&session->unsent, console_size());
}

/* Ctrl-C and Ctrl-Z go to the guest, so as in ssh, a tilde that starts a line speaks to us. */
static void
take_key(struct session *session, char key, struct buf *keys)
{
	bool escaped = session->place == AFTER_TILDE;

	if (session->place == AT_LINE_START && key == '~') {
		session->place = AFTER_TILDE;
		return;
	}
	session->place = key == '\r' || key == '\n' ? AT_LINE_START : IN_LINE;
	if (escaped && key == '.') {
		session->state = USER_LEFT;
	} else if (escaped && key == CTRL_Z) {
		session->place = AT_LINE_START;
		suspend(session, true);
	} else {
		if (escaped && key != '~')
			buf_add(keys, "~", 1);
		buf_add(keys, &key, 1);
	}
}

static bool
has_room(const struct session *session)
{
	return session->unsent.len < UNSENT_LIMIT;
}

static int
take_input(struct session *session, struct error *err)
{
	BUF_AUTO struct buf bytes = { 0 }, typed = { 0 };
	const struct buf *keys = session->is_typed ? &typed : &bytes;
	ssize_t got = read_some(session->input, &bytes);

	if (got < 0 && errno == EAGAIN)
		return 0;
	/* A terminal fails when it has been hung up, which is just the end of its input. */
	if (got < 0 && !session->is_typed)
		return fail_errno(err, "cannot read the command's input");
	for (size_t i = 0; session->is_typed && i < bytes.len; i++)
		take_key(session, bytes.data[i], &typed);
	if (!session->is_typed || has_room(session))
		frames_add_keys(&session->unsent, keys->data, keys->len);
	if (got <= 0) {
		frames_add_end(&session->unsent);
		session->input = -1;
	}
	return 0;
}

static int
show_output(struct session *session, struct error *err)
{
	char chunk[CHUNK];
	ssize_t got = read(session->terminal.stream, chunk, sizeof chunk);

	if (got <= 0) {
		session->state = COMMAND_ENDED;
		return 0;
	}
	console_follow(chunk, got);
	return output_write(chunk, got, err);
}

static void
take_signal(struct session *session, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof info) < 0)
		return;
	if (info.ssi_signo == SIGCONT)
		console_forget();
	if (info.ssi_signo == SIGTSTP)
		suspend(session, false);
	else
		frames_add_size(&session->unsent, console_size());
}

/* The sandbox enforces the timeout.  The deadline here only catches one that does not answer. */
static int
relay(struct session *session, int signals, int interrupt, long long deadline, struct error *err)
{
	for (bool was_ours = true; session->state == RUNNING && !interrupt_pending();) {
		bool is_ours = console_take();

		/* A job in the background is not told when the window changes. */
		if (is_ours && !was_ours)
			frames_add_size(&session->unsent, console_size());
		was_ours = is_ours;
		if (send_some(session->terminal.stream, &session->unsent) < 0)
			buf_resize(&session->unsent, 0);

		bool reads = is_ours && (session->is_typed || has_room(session));
		struct pollfd events[] = { { reads ? session->input : -1, POLLIN, 0 },
			{ session->terminal.stream, POLLIN | (session->unsent.len ? POLLOUT : 0),
			    0 },
			{ signals, POLLIN, 0 }, { interrupt, POLLIN, 0 } };
		int ready =
		    poll(events, COUNT(events), is_ours ? ms_until(deadline) : FOREGROUND_CHECK_MS);

		if (ready < 0 && errno != EINTR)
			return fail(err, "io_error", "cannot wait for the terminal: %m");
		if (ready == 0 && now_ms() >= deadline)
			return box_overran(session->box, err);
		/* After a stop, the terminal may no longer be ours to read. */
		if (events[2].revents)
			take_signal(session, signals);
		else if ((events[0].revents && take_input(session, err) < 0) ||
		    ((events[1].revents & ~POLLOUT) && show_output(session, err) < 0))
			return -1;
	}
	return 0;
}

static int
open_terminal(
    struct sbx *box, const struct sbx_command *given, struct session *session, struct error *err)
{
	AUTO_FREE char *type = env_value("TERM") ? xformat("TERM=%s", env_value("TERM")) : NULL;
	STRVEC_AUTO struct strvec env = { 0 };
	struct sbx_command command = *given;

	/* This comes first, so that --env wins. */
	if (type)
		strvec_add(&env, type);
	for (size_t i = 0; i < given->env.count; i++)
		strvec_add(&env, given->env.at[i]);
	command.env = env;
	return box_terminal_open(
	    box, &command, console_size(), console_erase_key(), &session->terminal, err);
}

static int
conclude(struct session *session, struct sbx_outcome *outcome, struct error *err)
{
	if (session->state == COMMAND_ENDED)
		return box_terminal_outcome(session->box, &session->terminal, outcome, err);
	box_terminal_kill(session->box, &session->terminal);
	*outcome = (struct sbx_outcome){ SBX_SIGNALED,
		128 + (session->state == USER_LEFT ? SIGHUP : interrupt_pending()) };
	return 0;
}

static int
attend(struct sbx *box, const struct sbx_command *command, struct session *session, int signals,
    struct error *err)
{
	if (signals < 0)
		return fail(err, "io_error", "cannot watch the terminal: %m");
	if (open_terminal(box, command, session, err) < 0)
		return -1;

	long long deadline = now_ms() + command->timeout_ms + io_timeout_ms();
	int status = relay(session, signals, interrupt_defer(), deadline, err);

	interrupt_allow();
	return status;
}

int
tty_run(struct sbx *box, const struct sbx_command *command, struct sbx_outcome *outcome,
    struct error *err)
{
	struct session session = { box, { -1, -1 }, command->input_fd, isatty(command->input_fd) };
	sigset_t watched, before;

	sigemptyset(&watched);
	sigaddset(&watched, SIGWINCH);
	sigaddset(&watched, SIGTSTP);
	sigaddset(&watched, SIGCONT);
	sigprocmask(SIG_BLOCK, &watched, &before);
	console_open(session.input);

	FD_AUTO int signals = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
	int status = attend(box, command, &session, signals, err);

	console_close();
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (status == 0)
		status = conclude(&session, outcome, err);
	box_terminal_close(&session.terminal);
	buf_release(&session.unsent);
	return status;
}
