#include "sandbox/backend.h"

const char *const default_env[] = {
	/* Without buffering, what Python printed before a timeout is kept. */
	"PYTHONUNBUFFERED=1",
	/* Python would run stale bytecode for a file rewritten within a second at the same size. */
	"PYTHONDONTWRITEBYTECODE=1",
	/* The system is read-only or disposable, so pip can break nothing. */
	"PIP_BREAK_SYSTEM_PACKAGES=1",
	"PIP_DISABLE_PIP_VERSION_CHECK=1",
	NULL,
};
