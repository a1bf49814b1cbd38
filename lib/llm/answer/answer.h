/* Cuts a model's reply into prose, blocks of code and JSON objects, and leaves out its thinking. */
#pragma once
#include "llm/answer/block.h"

enum part_kind {
	PART_BLOCK,
	PART_OBJECT,
	PART_OPEN_OBJECT, /* the reply ends inside it, so the parts that follow may be its text */
	PART_END,         /* of the reply, or a tag that closes thinking which nothing opened */
};

struct part {
	enum part_kind kind;
	char *lead;              /* the prose between the last part and this one */
	const char *start, *end; /* as it was written */
	jv object;
	struct block block;
};

/* The parts between two ends.  end is the PART_END, whose lead is the last prose. */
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
/* With language NULL it finds no blocks.  Start from { 0 }. */
int answer_read(
    struct answer *answer, const char *reply, const struct language *language, struct error *err);
void answer_release(struct answer *answer);

/* The last section that is not blank.  A chat template may have opened the thinking before it. */
struct section answer_last(const struct answer *answer);
/* The section before this one, which must not be the first. */
struct section answer_before(const struct answer *answer, struct section section);
/* Copies the last line of the part's lead that is neither blank nor a fence. */
char *part_introduction(const struct part *part);
