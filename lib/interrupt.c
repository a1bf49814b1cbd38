#include "interrupt.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"

#define GRACE_SECONDS 10

static const int fatal[] = { SIGHUP, SIGINT, SIGTERM };
static atomic_int pending, deferrers, helper_count;
static pid_t helpers[1024];
static int wake = -1;

static void
handle_with(void (*handler)(int))
{
	for (size_t i = 0; i < COUNT(fatal); i++)
		if (signal(fatal[i], handler) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

void
interrupt_obey(int number)
{
	sigset_t none;

	output_abandon();
	/* A further signal now ends us at once; the helpers go on alone. */
	handle_with(SIG_DFL);
	alarm(0);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	if (helper_count)
		close_range(3, ~0U, 0);
	for (size_t i = 0; i < COUNT(helpers) && helpers[i]; i++)
		waitpid(helpers[i], NULL, 0);
	raise(number);
	_exit(128 + number);
}

static void
take_signal(int number)
{
	if (pending || !deferrers)
		interrupt_obey(pending ? pending : number);
	pending = number;
	signal(SIGALRM, take_signal);
	alarm(GRACE_SECONDS);
	eventfd_write(wake, 1);
}

void
interrupt_start(void)
{
	handle_with(take_signal);
}

void
interrupt_wait_for(pid_t helper)
{
	helpers[helper_count++ % COUNT(helpers)] = helper;
}

static void
make_wake(void)
{
	wake = eventfd(0, EFD_CLOEXEC);
}

int
interrupt_defer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_wake);
	deferrers++;
	return wake;
}

void
interrupt_allow(void)
{
	deferrers--;
}

int
interrupt_pending(void)
{
	return pending;
}
