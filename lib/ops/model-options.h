/* The options shared by every tool that asks a model. */
#pragma once
#include "llm/endpoint.h"
#include "tool/cli.h"

extern struct endpoint_flags model_flags;
extern const struct cli_option model_options[]; /* They fill in model_flags. */
