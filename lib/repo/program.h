/* Runs a program of the host, such as git, on a repository that is not trusted. */
#pragma once
#include "base/buf.h"

struct program {
	const char *const *argv;
	const char *package;    /* what to install if the program is missing */
	const char *const *env; /* K=V pairs, or bare names whose values are inherited */
	const char *directory;  /* where it starts */
	const char *untrusted;  /* a real path, beneath which no program is looked for */
	long long timeout_ms;
	size_t output_limit;
	const struct buf *input; /* or NULL */
};

/*
 * Appends the program's stdout, and returns its exit status or -1.  If the status is not 0, *err
 * quotes its stderr.
 */
int program_run(const struct program *program, struct buf *output, struct error *err);
