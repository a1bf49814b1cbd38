/* Asks a model one question, retrying and adapting the request as the server needs. */
#pragma once
#include "llm/endpoint.h"
#include "llm/protocol/reply.h"

struct question {
	/* Names share/prompts/NAME-system.md, NAME-user.md and share/schemas/NAME.json. */
	const char *name;
	/*
	 * Returns the templates' values, and any "turns" of the prompt.  Each shrink_level halves
	 * the room for long texts.
	 */
	jv (*values)(const struct question *question, jv record, int shrink_level);
	bool wants_text;    /* It has no schema, so no other format can be asked for. */
	const char *schema; /* If this is set, it names the schema in place of name. */
};

/* Adds to the record's "usage".  Under --dry-run, the record becomes the request's body instead. */
int chat_ask(struct endpoint *endpoint, const struct question *question, jv *record,
    struct reply *reply, struct error *err);
