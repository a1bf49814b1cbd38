/* Reads the body of a chat endpoint's response: one JSON value, or a stream of events. */
#pragma once
#include "json/json.h"

struct protocol;

/* Start from REPLY_EMPTY. */
struct reply {
	struct buf content, arguments, refusal; /* arguments are those of the first tool call */
	bool cut_off;                           /* the server did not end it as complete */
	double prompt_tokens, completion_tokens;
	double cached_tokens; /* those of the prompt that came from a cache */
	jv error;             /* the server's error object, if the body holds one */
};

#define REPLY_EMPTY                                                                                \
	{                                                                                          \
		.error = jv_null()                                                                 \
	}
#define REPLY_AUTO __attribute__((cleanup(reply_release)))
/* Fails with the server's own message if it reports an error, whatever the HTTP status was. */
int reply_parse(const struct protocol *protocol, const struct buf *body, struct reply *reply,
    struct error *err);
/* Returns the model's answer: the arguments of its tool call, or else the content. */
const char *reply_text(const struct reply *reply);
void reply_release(struct reply *reply);
