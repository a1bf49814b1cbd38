/* Fills in a question's templates.  The protocol then turns the prompt into a request's body. */
#pragma once
#include "llm/chat.h"
#include "llm/protocol/protocol.h"

#define PROMPT_AUTO __attribute__((cleanup(prompt_release)))
#define PROMPT_EMPTY                                                                               \
	{                                                                                          \
		.turns = jv_null(), .schema = jv_null()                                            \
	}
/* Appends share/prompts/NAME-ROLE.md, filled in as template_fill() does. */
int prompt_render(const char *name, const char *role, jv values, struct buf *text, size_t *stable,
    struct error *err);
int prompt_fill(const struct endpoint *endpoint, const struct question *question, jv record,
    int shrink_level, struct prompt *prompt, struct error *err);
void prompt_release(struct prompt *prompt);
