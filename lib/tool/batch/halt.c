#include "tool/batch/halt.h"

#include <stdatomic.h>

#include "base/text.h"
#include "tool/tool.h"

#define WRONG_SETTINGS "wrong model settings: "

static struct error reason;
static atomic_bool claimed, halted, said;

void
halt(const char *code, const char *message)
{
	if (atomic_exchange(&claimed, true))
		return;
	error_set(&reason, code, "not started: %s", message);
	halted = true;
}

void
halt_if_fatal(const struct error *err)
{
	static const char *const fatal[] = { "missing_key", "auth_failed", "no_credit",
		"setup_failed", "isolation_unavailable" };

	for (size_t i = 0; i < COUNT(fatal) && !err->retryable; i++)
		if (error_is(err, fatal[i]) || text_starts(err->message, WRONG_SETTINGS))
			halt(err->code, err->message);
}

void
halt_blame_settings(struct error *err)
{
	error_set(err, err->code, WRONG_SETTINGS "%s", err->message);
}

int
halt_check(struct error *err)
{
	return halted ? fail(err, reason.code, "%s", reason.message) : 0;
}

bool
halt_has_happened(void)
{
	return halted;
}

bool
halt_refuses(jv *record)
{
	if (!halted)
		return false;
	if (!atomic_exchange(&said, true))
		say("the other records were %s", reason.message);
	tool_attach_error(record, &reason);
	return true;
}
