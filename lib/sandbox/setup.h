/* What the backends share of a --setup, beside sbx_run_setup(). */
#pragma once
#include "base/secrets.h"
#include "ops/ops.h"

void sbx_announce_setup(const struct sbx_spec *spec);
/* The line as the cache lists it, without its passwords. */
jv sbx_setup_line(const struct sbx_spec *spec);
/* Like sbx_run_setup(), for a sandbox that has more secrets than the spec's, which are added. */
int sbx_run_setup_hiding(struct sbx *box, const struct sbx_spec *spec, struct secrets *secrets,
    sbx_runner *run, struct error *err);
