/* Runs the command of --setup, for any backend. */
#pragma once
#include "base/secrets.h"
#include "sandbox/backend.h"

typedef int sbx_runner(
    struct sbx *, const struct sbx_command *, struct sbx_outcome *, struct error *);

int sbx_run_setup(struct sbx *box, const struct sbx_spec *spec, sbx_runner *run, struct error *err);
void sbx_announce_setup(const struct sbx_spec *spec);
/* The line as the cache lists it, without its passwords. */
jv sbx_setup_line(const struct sbx_spec *spec);
/* Like sbx_run_setup(), for a sandbox that has more secrets than the spec's, which are added. */
int sbx_run_setup_hiding(struct sbx *box, const struct sbx_spec *spec, struct secrets *secrets,
    sbx_runner *run, struct error *err);
