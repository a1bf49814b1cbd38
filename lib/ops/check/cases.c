#include "ops/check/check.h"

int
check_cases(struct check *check, struct error *err)
{
	(void)check;
	return fail(err, "unsupported", "this build cannot run cases");
}
