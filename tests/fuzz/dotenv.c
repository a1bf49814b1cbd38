/* .env files: whatever they hold, only the variables that were asked for come out. */
#include <string.h>

#include "config/dotenv.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	BUF_AUTO struct buf bytes = { 0 };
	JSON_AUTO jv known = json_object("OPENAI_MODEL", jv_true(), "SBX_FORMAT", jv_true());
	JSON_AUTO jv variables = jv_object();
	struct error err;

	buf_add(&bytes, data, size);
	dotenv_parse(&bytes, known, &variables, &err);
	JSON_EACH_KEY (each, variables)
		REQUIRE(
		    strcmp(each.key, "OPENAI_MODEL") == 0 || strcmp(each.key, "SBX_FORMAT") == 0);
	return 0;
}
