/* What comes back from a cloud: a guest's answer about its job, a refusal, and a sandbox. */
#include <string.h>

#include "fuzz.h"
#include "ops/registry.h"
#include "remote/guest.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	GUEST_ANSWER_AUTO struct guest_answer answer = { 0 };
	BUF_AUTO struct buf text = { 0 };
	JSON_AUTO jv sandbox = jv_null(), machine = jv_null();
	struct error err;

	buf_add(&text, (const char *)data, size);
	if (guest_parse(buf_string(&text), &answer) == 0)
		REQUIRE(answer.sizes[0] >= 0 && answer.sizes[1] >= 0 &&
		    answer.bytes[0].len + answer.bytes[1].len < size);
	for (const struct provider *const *provider = cloud_providers; *provider; provider++) {
		struct cloud cloud = cloud_new(*provider);

		refusal_explain(&cloud, 400 + (long)size % 200, &text, &err);
		if (json_parse(text.data, text.len, &sandbox, NULL) == 0) {
			jv_free((*provider)->describe_snapshot(sandbox));
			if (machine_describe(&cloud, sandbox, &machine, &err) == 0) {
				JSON_AUTO jv handle = machine_handle(&cloud, machine);

				REQUIRE(!strpbrk(json_string(handle, "id"), "/?#%. "));
			}
		}
		cloud_release(&cloud);
	}
	return 0;
}
