/* Runs the command of --setup, for any backend. */
#pragma once
#include "base/secrets.h"
#include "sandbox/backend.h"

/*
 * A cached setup of this version has a key that covers its sources: its hosts and package indexes.
 * One with no version is found by the key without them, and serves any sources as it always did.
 */
#define SETUP_VERSION 2

typedef int sbx_runner(
    struct sbx *, const struct sbx_command *, struct sbx_outcome *, struct error *);

int sbx_run_setup(struct sbx *box, const struct sbx_spec *spec, sbx_runner *run, struct error *err);
bool sbx_setup_has_open_net(const struct sbx_spec *spec);
/* Adds the hosts to which the setup is limited, if it is, to the fields of a cache key. */
void sbx_add_setup_hosts(struct buf *recipe, const struct sbx_spec *spec);
void sbx_announce_setup(const struct sbx_spec *spec);
/* Returns the setup's command without its passwords, as the cache lists it. */
jv sbx_setup_line(const struct sbx_spec *spec);
/* Works like sbx_run_setup(), and also hides these secrets.  The spec's own are added to them. */
int sbx_run_setup_hiding(struct sbx *box, const struct sbx_spec *spec, struct secrets *secrets,
    sbx_runner *run, struct error *err);
