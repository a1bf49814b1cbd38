/* .env files: whatever they hold, only our own variables come out. */
#include "dotenv.h"
#include "fuzz.h"
#include "text.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BUF_AUTO struct buf bytes = { 0 };
	JSON_AUTO jv variables = jv_object();
	struct error err;

	buf_add(&bytes, data, size);
	dotenv_parse(&bytes, &variables, &err);
	JSON_EACH_KEY (each, variables)
		REQUIRE(text_starts(each.key, "OPENAI_") || text_starts(each.key, "LIGHTNING_") ||
		    text_starts(each.key, "SBX_"));
	return 0;
}
