/* One question to a model, with all the ways in which asking can go wrong. */
#pragma once
#include "llm/endpoint.h"
#include "llm/protocol/reply.h"

struct question {
	/* Names share/prompts/NAME-system.md, NAME-user.md and share/schemas/NAME.json. */
	const char *name;
	/* Gives the prompts' values.  At each higher level of shrink_level, long texts get half the
	 * room. */
	jv (*values)(const struct question *question, jv record, int shrink_level);
};

/* Adds to the record's "usage".  Under --dry-run, the record becomes the request's body instead. */
int chat_ask(struct endpoint *endpoint, const struct question *question, jv *record,
    struct reply *reply, struct error *err);
