/* Lightning's variables.  Every tool links this file, so it must not refer to provider.c. */
#include "config/service.h"

const struct service lightning_service = {
	.name = "lightning",
	.default_url = "https://lightning.ai",
	.url_variables = VARIABLES("LIGHTNING_CLOUD_URL"),
	.key_variables = VARIABLES("LIGHTNING_SANDBOX_API_KEY", "LIGHTNING_API_KEY"),
};
