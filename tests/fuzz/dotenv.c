/* .env files: whatever they hold, only our own variables come out. */
#include <string.h>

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
		    text_starts(each.key, "DAYTONA_") || text_starts(each.key, "LIZARD_") ||
		    strcmp(each.key, "SBX_FORMAT") == 0 ||
		    strcmp(each.key, "SBX_SMALL_MODEL") == 0 ||
		    strcmp(each.key, "SBX_BACKEND") == 0);
	return 0;
}
