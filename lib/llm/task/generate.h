/* Asks the model for a program or a suite, and stores it in the record. */
#pragma once
#include "llm/chat.h"
#include "llm/task/briefing.h"

struct generate_flags {
	const char *language, *file, *check, *tests, *cases;
	struct strvec arguments, peeks, hidden;
	struct sandbox_facts sandbox;
	bool write_tests, install;
};

/* Also stores the text in program.  A reply without one still counts in "attempt" and "usage". */
int generate(struct endpoint *endpoint, const struct generate_flags *flags, jv *record,
    struct buf *program, struct error *err);
/* Asks no model, and lists the programs that an attempt would need, as toolchain_list() does. Edits
 * need no toolchain. */
int generate_needs(const struct generate_flags *flags, bool edits, jv *record, struct buf *lines,
    struct error *err);
