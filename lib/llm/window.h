/* Some servers, such as Ollama, cut a prompt that is too long and answer as if it were whole. */
#pragma once
#include "llm/protocol/protocol.h"

/* Whether the reply's count of tokens shows that the server read only a part of the prompt. */
bool window_was_passed(const struct prompt *prompt, const struct reply *reply);
/* Whether the prompt is likely to fit in this many tokens. */
bool window_holds(const struct prompt *prompt, double tokens);
size_t window_bytes(const struct prompt *prompt);
size_t window_bytes_of_turns(jv turns);
