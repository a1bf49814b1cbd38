/* The lists that are made from registry.def.  Each ends with NULL. */
#pragma once

extern const struct sbx_backend *const sbx_backends[];
/* The clouds' variables, which a tool passes to tool_main() for --dotenv. */
extern const struct service *const cloud_services[];
/* Only sbx-remote may use this list, because a program that refers to it loads libcurl. */
extern const struct provider *const cloud_providers[];
