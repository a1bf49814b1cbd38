/* What the libFuzzer targets share.  `make fuzz` builds and runs them. */
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(claim) ((claim) ? (void)0 : abort())

/* A descriptor from which these bytes can be read. */
static inline int
readable(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);

	REQUIRE(fd >= 0 && write_all(fd, data, size) == 0 && lseek(fd, 0, SEEK_SET) == 0);
	return fd;
}
