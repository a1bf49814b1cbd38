/*
 * --install: gives a new sandbox the packages that its record names.
 *
 * They are downloaded by a setup of their own, which has the network and nothing of the user's.  A
 * sandbox that has nothing of the user's either starts from that setup.  Any other sandbox starts
 * as it would have, and then gets a copy from a second one, the donor.
 */
#pragma once
#include "lang/language.h"
#include "sandbox/backend.h"

/* Initialise it to { 0 }. */
struct packages {
	struct language language;
	struct buf line, title; /* of the setup; both are empty if there is nothing to install */
	struct sbx donor;
	bool has_donor;
};

#define PACKAGES_AUTO __attribute__((cleanup(packages_release)))
/* Call it before the box is created.  It starts the donor, or else adds the setup to the spec. */
int packages_begin(struct packages *packages, bool install, bool from_source, jv record,
    const struct sbx *box, struct sbx_spec *spec, struct error *err);
/* Call it with the status of the create.  If it fails, the box is gone. */
int packages_end(struct packages *packages, struct sbx *box, int status, struct error *err);
void packages_release(struct packages *packages);
