/* Finds the user's own toolchain on the host, and says what a sandbox must be shown of it. */
#pragma once
#include "lang/language.h"

/*
 * Returns an object for the language's "toolchain".  "mounts" are the paths to show, "programs" are
 * those to put on the PATH, and "prepare" is a line that fills a cache.  A toolchain that every
 * sandbox has already needs neither mounts nor programs.  Any thread may call this.
 */
jv installed_toolchain(const struct language *language);
