/* What comes back from a cloud: a guest's answer about its job, a refusal, and a sandbox. */
#include <string.h>

#include "fuzz.h"
#include "remote/guest.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct provider *const providers[] = { &daytona, &lightning, &lizard };
	GUEST_ANSWER_AUTO struct guest_answer answer = { 0 };
	BUF_AUTO struct buf text = { 0 };
	JSON_AUTO jv sandbox = jv_null(), machine = jv_null();
	struct error err;

	buf_add(&text, (const char *)data, size);
	if (guest_parse(buf_string(&text), &answer) == 0)
		REQUIRE(answer.sizes[0] >= 0 && answer.sizes[1] >= 0 &&
		    answer.bytes[0].len + answer.bytes[1].len < size);
	provider = providers[size % COUNT(providers)];
	failure_explain(400 + (long)size % 200, &text, &err);
	if (json_parse(text.data, text.len, &sandbox, NULL) == 0 &&
	    machine_describe(sandbox, &machine, &err) == 0) {
		JSON_AUTO jv handle = machine_handle(machine);

		REQUIRE(!strpbrk(json_string(handle, "id"), "/?#%. "));
	}
	return 0;
}
