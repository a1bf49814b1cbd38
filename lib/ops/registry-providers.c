/* This list has a file of its own, so that the linker keeps it and libcurl out of the tools. */
#include "ops/registry.h"
#include "remote/provider.h"

#define BACKEND(name)
#define CLOUD(name) extern const struct provider name##_provider;
#include "ops/registry.def"

const struct provider *const cloud_providers[] = {
#define BACKEND(name)
#define CLOUD(name) &name##_provider,
#include "ops/registry.def"
	NULL
};
