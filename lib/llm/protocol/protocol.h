/* What differs between the APIs through which a model is asked. */
#pragma once
#include "llm/endpoint.h"
#include "llm/protocol/reply.h"

/* A question, filled in from its templates. */
struct prompt {
	const char *name;
	struct buf system, user; /* system is empty if there is none */
	size_t stable;           /* how much of user every attempt shares; 0 if that is unknown */
	jv turns;                /* what follows user: each has a reply, and the feedback on it */
	jv schema;               /* null unless the format needs one */
};

/* A response that is being read. */
struct reading {
	const struct protocol *protocol;
	struct reply *reply;
	bool recognised, finished;
	jv first_call; /* identifies the first tool call; null until there is one */
	jv usage;      /* for a protocol whose events each bring a part of it */
	/* The halves of a split surrogate pair: high from an earlier event, low from this one. */
	unsigned high, low;
};

struct protocol {
	const char *name;
	const char *path;       /* after the base URL */
	const char *header;     /* an extra header for each request, or NULL */
	const char *reply_name; /* what its documentation calls a response */
	/* Sets its defaults, and refuses the options that it cannot honour.  May be NULL. */
	int (*prepare)(struct endpoint *endpoint, struct error *err);
	jv (*body)(const struct endpoint *endpoint, const struct prompt *prompt);
	/* Reads a whole response, or one event of a stream.  Neither holds an error object. */
	int (*read)(struct reading *reading, jv value, struct error *err);
	/* Returns the status that an error after HTTP 200 stands for, or else 200.  May be NULL. */
	long (*status_of)(jv error);
};

/* registry.c: every protocol, up to a NULL. */
extern const struct protocol *const protocols[];
/* Returns NULL if the provider names an unknown protocol. */
const struct protocol *protocol_of(const struct provider *provider, struct error *err);

/* Appends the prompt's turns to a list of messages, each as {role, content}. */
void prompt_add_turns(const struct prompt *prompt, jv *messages);
/* Appends a piece of text to one of the reply's buffers.  A piece that is no string is ignored. */
void reading_add(struct reading *reading, struct buf *to, jv piece);
