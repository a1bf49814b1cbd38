/*
 * The names that a piece of code defines and uses, guessed from syntax that most languages share.
 * They show whether two blocks of a reply belong together.
 */
#pragma once
#include "lang/source.h"

/* Each is a set: an object whose keys are the names. */
struct names {
	jv defines;   /* functions and classes */
	jv imported;  /* the words of its imports */
	jv variables; /* those at the top level */
	jv assigns;   /* all variables and parameters */
	jv needs;     /* used before anything here gives them a value */
	jv runs;      /* used outside any definition */
	bool acts;    /* it has more than imports and definitions */
};

struct names names_read(const struct source *source);
void names_release(struct names *names);

bool set_has(jv set, const char *name);
bool sets_meet(jv a, jv b);
