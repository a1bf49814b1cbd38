/* Splits a model's reply into prose, code blocks and JSON objects, and leaves out its thinking. */
#pragma once
#include "llm/answer/block.h"

enum part_kind {
	PART_BLOCK,
	PART_OBJECT,
	PART_OPEN_OBJECT, /* the reply ends inside it, so the parts that follow may be its text */
	PART_END,         /* the reply's end, or a tag such as </think> that nothing opened */
};

struct part {
	enum part_kind kind;
	char *lead;              /* the prose between the last part and this one */
	const char *start, *end; /* as it was written */
	jv object;
	struct block block;
};

/* The parts up to a PART_END.  end points to that part, whose lead is the section's last prose. */
struct section {
	const struct part *first, *end;
};

struct answer {
	struct buf text;
	struct part *parts;
	size_t count;
};

#define ANSWER_AUTO __attribute__((cleanup(answer_release)))
#define EACH_PART(each, section)                                                                   \
	for (const struct part *each = (section).first; each < (section).end; each++)
/* Initialise *answer to { 0 }.  If language is NULL, no blocks are found. */
int answer_read(
    struct answer *answer, const char *reply, const struct language *language, struct error *err);
void answer_release(struct answer *answer);

/*
 * Returns the last section that is not blank.  Earlier sections may be thinking whose opening tag
 * was in the chat template.
 */
struct section answer_last(const struct answer *answer);
/* Returns the section before this one, which must not be the first. */
struct section answer_before(const struct answer *answer, struct section section);
/* Copies the last line of the part's lead that is neither blank nor a fence. */
char *part_introduction(const struct part *part);
