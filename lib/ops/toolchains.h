/* Gives a new sandbox what its languages need: their variables, and the user's own toolchains. */
#pragma once
#include "sandbox/backend.h"

/* Owns what toolchains_add() puts into a spec.  Initialise it to { 0 }. */
struct toolchains {
	jv strings;
	struct strvec env, mounts, programs;
	const char *prepare; /* a setup that would only make builds faster, or NULL */
};

#define TOOLCHAINS_AUTO __attribute__((cleanup(toolchains_release)))
/*
 * Serves the record's language, each that is named, and those of the project, which is a directory
 * or NULL.  A name with a dot or a slash is a file's, or another project's.  The name "none"
 * leaves out the record's language.
 */
int toolchains_add(struct toolchains *, jv record, const struct strvec *names, const char *project,
    bool sees_host, struct sbx_spec *spec, struct error *err);
void toolchains_release(struct toolchains *);
