/* What a model is told: share/mcp/catalog.json.  Its schemas also decide which calls are valid. */
#pragma once
#include "json/json.h"

/* Loads the instructions and the tools, and adds the sentences that describe this sandbox. */
int mcp_catalog_load(const char *about_sandbox, jv *catalog, struct error *err);
/* Returns the tool's entry, or null. */
jv mcp_catalog_find(jv catalog, jv name);
/* Fails unless the arguments fit the tool's schema.  An argument that is null counts as absent. */
int mcp_check_arguments(jv entry, jv arguments, struct error *err);
