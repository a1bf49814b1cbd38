#include "base/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"

#define GRACE_SECONDS 10
#define ECHO_MS 500
#define MAX_THREADS 1100
#define PARK_SIGNAL SIGRTMIN

static const int fatal[] = { SIGHUP, SIGINT, SIGTERM };
static atomic_int pending, obeying, deferrers, helper_count;
static pid_t helpers[MAX_THREADS];
static int wake = -1;
static void (*clean_up)(void);
static void (*_Atomic undo)(void *);
static void *_Atomic undo_argument;

/* threads[0] is the main thread, which is the only one that receives the fatal signals. */
static struct thread {
	void (*run)(void);
	atomic_int id, child;
	pid_t stopped_child;
} threads[MAX_THREADS];
static atomic_int thread_count = 1;
static _Thread_local struct thread *self = threads;

static void
handle_with(void (*handler)(int))
{
	for (size_t i = 0; i < COUNT(fatal); i++)
		if (signal(fatal[i], handler) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

/* Parks a thread for good, so that it holds no descriptor open and starts no more children. */
static void
park(int number)
{
	(void)number;
	for (;;)
		pause();
}

static void
stop_child(struct thread *thread)
{
	pid_t child = thread->child;

	if (child > 0 && child != thread->stopped_child)
		kill(thread->stopped_child = child, SIGTERM);
}

static void
stop_others(void)
{
	signal(PARK_SIGNAL, park);
	for (int i = 0; i < thread_count; i++) {
		if (threads[i].id)
			tgkill(getpid(), threads[i].id, PARK_SIGNAL);
		stop_child(&threads[i]);
	}
	if (helper_count)
		close_range(3, ~0U, 0);
	for (size_t i = 0; i < MAX_THREADS; i++) {
		if (helpers[i])
			waitpid(helpers[i], NULL, 0);
		stop_child(&threads[i]); /* the thread may have been forking */
		if (threads[i].stopped_child)
			waitpid(threads[i].stopped_child, NULL, 0);
	}
}

void
interrupt_obey(int number)
{
	sigset_t none;

	if (clean_up)
		clean_up();
	if (undo)
		undo(undo_argument);
	alarm(0);

	/*
	 * A second signal ends this process at once, and leaves its children to finish by
	 * themselves.
	 */
	bool first = !obeying++;

	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	if (first)
		stop_others();
	interrupt_stop();
	raise(number);
	_exit(128 + number);
}

/*
 * Whether the signal only repeats the first.  timeout(1), for one, signals both its child and the
 * process group.
 */
static bool
is_echo(void)
{
	static atomic_llong first;
	long long now = now_ms(), earlier = 0;

	return !atomic_compare_exchange_strong(&first, &earlier, now) && now - earlier < ECHO_MS;
}

static void
take_signal(int number)
{
	if (is_echo())
		return;
	if (pending || obeying || !deferrers)
		interrupt_obey(pending ? pending : number);
	pending = number;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = take_signal }, NULL);
	alarm(GRACE_SECONDS);
	eventfd_write(wake, 1);
}

void
interrupt_start(void (*on_signal)(void))
{
	clean_up = on_signal;
	handle_with(take_signal);
}

void
interrupt_stop(void)
{
	handle_with(SIG_DFL);
}

static void *
enter_thread(void *own)
{
	self = own;
	self->id = gettid();
	self->run();
	self->id = 0;
	return NULL;
}

int
interrupt_start_thread(void (*run)(void))
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGALRM);
	for (size_t i = 0; i < COUNT(fatal); i++)
		sigaddset(&blocked, fatal[i]);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &blocked);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

	struct thread *own = &threads[thread_count++];

	own->run = run;

	int failure = pthread_create(&thread, &attributes, enter_thread, own);

	pthread_attr_destroy(&attributes);
	if (!failure)
		return 0;
	thread_count--;
	errno = failure;
	return -1;
}

void
interrupt_pass_to(pid_t child)
{
	self->child = child;
}

void
interrupt_wait_for(pid_t helper)
{
	helpers[helper_count++ % COUNT(helpers)] = helper;
}

void
interrupt_undo_with(void (*function)(void *), void *argument)
{
	undo = NULL;
	undo_argument = argument;
	undo = function;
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
