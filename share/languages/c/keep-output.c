/* Linked into a C or C++ program, so that a crash or a kill loses nothing that it has printed. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

/* These are std::cout, its flush() and sync_with_stdio().  A C program has none of them. */
extern char cout[] __asm__("_ZSt4cout") __attribute__((weak));
extern void flush(void *) __asm__("_ZNSo5flushEv") __attribute__((weak));
extern int real_sync(char) __asm__("__real__ZNSt8ios_base15sync_with_stdioEb")
    __attribute__((weak));
int wrapped_sync(char) __asm__("__wrap__ZNSt8ios_base15sync_with_stdioEb");

/* Once it is cut loose from stdio, std::cout has a buffer that cannot be told to flush by lines. */
int
wrapped_sync(char wanted)
{
	return getenv("SBX_UNBUFFERED") ? 1 : real_sync(wanted);
}

static void
flush_and_die(int number)
{
	if (flush && cout)
		flush(cout);
	fflush(stdout);
	raise(number);
}

__attribute__((constructor(101))) static void
keep_output(void)
{
	static char spare[65536]; /* The handler must run after a stack overflow too. */
	const int fatal[] = { SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP };
	/* This file is compiled as C++ too, which cannot initialise these by name. */
	static struct sigaction action;
	static stack_t stack;

	action.sa_handler = flush_and_die;
	action.sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
	stack.ss_sp = spare;
	stack.ss_size = sizeof spare;
	if (getenv("SBX_UNBUFFERED"))
		setvbuf(stdout, NULL, _IOLBF, 0);
	sigaltstack(&stack, NULL);
	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
		sigaction(fatal[i], &action, NULL);
}
