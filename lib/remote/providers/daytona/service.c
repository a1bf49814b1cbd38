/* Daytona's variables.  Every tool links this file, so it must not refer to provider.c. */
#include "config/service.h"

const struct service daytona_service = {
	.name = "daytona",
	.default_url = "https://app.daytona.io/api",
	.url_variables = VARIABLES("DAYTONA_API_URL", "DAYTONA_V0_API_URL", "DAYTONA_SERVER_URL"),
	.key_variables = VARIABLES("DAYTONA_API_KEY"),
	.other_variables = VARIABLES("DAYTONA_TARGET"),
};
