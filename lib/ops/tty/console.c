#include "ops/tty/console.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "ops/tty/screen.h"

/* A terminal that takes no output must not keep a signal from ending us. */
#define CODES_TIMEOUT_MS 500

/* These end a process.  base/interrupt.h handles the others that do. */
static const int deadly[] = { SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGUSR1, SIGSEGV,
	SIGUSR2, SIGALRM, SIGSTKFLT, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGSYS };

static int keyboard = -1; /* the input, if it is a terminal */
static struct termios saved, raw;
static volatile sig_atomic_t has_saved; /* The keyboard's modes are ours, and `saved` has theirs. */
static bool taken, shows_output;
static struct screen screen;

static void
write_codes(size_t (*make)(const struct screen *, char *))
{
	char codes[SCREEN_CODES_SIZE];
	size_t len = make(&screen, codes);

	if (len && poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, CODES_TIMEOUT_MS) > 0 &&
	    write(STDOUT_FILENO, codes, len) < 0)
		shows_output = false;
}

/* A terminal that is not our controlling one has no jobs for us to wait for. */
static bool
is_in_foreground(void)
{
	pid_t group = tcgetpgrp(keyboard);

	return group <= 0 || group == getpgrp();
}

static bool
is_still_raw(void)
{
	struct termios now;

	return tcgetattr(keyboard, &now) == 0 && now.c_lflag == raw.c_lflag &&
	    now.c_oflag == raw.c_oflag;
}

/*
 * If a script around us has died first, the user's shell has the terminal back already.  We then
 * mend its modes only if that shell has not.  This is safe in a signal handler.
 */
static void
put_back(void)
{
	sigset_t background_write, before;

	sigemptyset(&background_write);
	sigaddset(&background_write, SIGTTOU);
	sigprocmask(SIG_BLOCK, &background_write, &before);
	if (has_saved && (is_in_foreground() || is_still_raw()))
		tcsetattr(keyboard, TCSANOW, &saved);
	has_saved = taken = false;
	write_codes(screen_undo);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void
put_back_for_good(void)
{
	put_back();
	screen = (struct screen){ 0 };
}

static void
undo(void *unused)
{
	(void)unused;
	put_back_for_good();
}

static void
die_of(int number)
{
	put_back_for_good();
	raise(number);
}

static void
catch_unless_handled(int number)
{
	const struct sigaction once = { .sa_handler = die_of, .sa_flags = SA_RESETHAND };
	struct sigaction before;

	if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
		sigaction(number, &once, NULL);
}

void
console_open(int input)
{
	static bool is_guarded;

	keyboard = isatty(input) ? input : -1;
	shows_output = isatty(STDOUT_FILENO);
	screen = (struct screen){ 0 };
	interrupt_undo_with(undo, NULL);
	if (is_guarded)
		return;
	is_guarded = true;
	atexit(put_back_for_good);
	for (size_t i = 0; i < COUNT(deadly); i++)
		catch_unless_handled(deadly[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		catch_unless_handled(number);
}

void
console_close(void)
{
	/* A slow terminal may still be full of the guest's last output. */
	if (screen.has_seen_codes && !interrupt_pending())
		poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, -1);
	put_back_for_good();
	interrupt_undo_with(NULL, NULL);
	keyboard = -1;
}

struct winsize
console_size(void)
{
	struct winsize size = { 0 };

	if (ioctl(keyboard, TIOCGWINSZ, &size) < 0)
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size.ws_row && size.ws_col ? size : (struct winsize){ 24, 80 };
}

cc_t
console_erase_key(void)
{
	struct termios modes;

	return tcgetattr(keyboard, &modes) == 0 ? modes.c_cc[VERASE] : 0;
}

bool
console_take(void)
{
	if (taken || keyboard < 0)
		return true;
	if (!is_in_foreground())
		return false;
	if (has_saved || tcgetattr(keyboard, &saved) == 0) {
		raw = saved;
		cfmakeraw(&raw);
		has_saved = true;
		tcsetattr(keyboard, TCSANOW, &raw);
	}
	return taken = true;
}

void
console_forget(void)
{
	taken = false;
}

void
console_suspend(bool whole_job)
{
	sigset_t stop, before;

	put_back();
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, &before);
	kill(whole_job ? 0 : getpid(), SIGTSTP);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (is_in_foreground())
		write_codes(screen_redo);
	else
		screen = (struct screen){ 0 };
}

void
console_follow(const char *output, size_t len)
{
	if (shows_output)
		screen_follow(&screen, output, len);
}
