/* Lizard's variables.  Every tool links this file, so it must not refer to provider.c. */
#include "config/service.h"

const struct service lizard_service = {
	.name = "lizard",
	.default_url = "https://lizard.build",
	.url_variables = VARIABLES("LIZARD_API_URL"),
	.key_variables = VARIABLES("LIZARD_API_KEY"),
	.other_variables = VARIABLES("LIZARD_PROJECT_ID"),
};
