#include "tool/batch/halt.h"

#include <stdatomic.h>

#include "base/text.h"
#include "record/record.h"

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
	record_set_error(record, say_name, &reason);
	return true;
}

void
halt_if_fatal(const struct error *err)
{
	if (error_is_fatal(err))
		halt(err->code, err->message);
}
