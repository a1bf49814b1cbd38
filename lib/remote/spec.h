/* Encodes a struct sbx_spec as wire fields, to send it from the tool to sbx-remote. */
#pragma once
#include "sandbox/backend.h"

struct buf spec_to_fields(const struct sbx_spec *spec);
/* The spec borrows the fields' strings. */
struct sbx_spec spec_from_fields(const struct buf *fields);
void spec_release(struct sbx_spec *spec);
