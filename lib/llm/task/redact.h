/* Takes the credentials out of a user's shell line, before a model is shown it. */
#pragma once
#include "base/buf.h"

void redact_shell_line(struct buf *out, const char *line);
