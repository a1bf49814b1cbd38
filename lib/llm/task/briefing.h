/*
 * What the model is told about the place where its program will run.  Options can say all of it, so
 * that a request is the same with or without a sandbox.  Where they are silent, the record speaks.
 */
#pragma once
#include "json/json.h"

/* What the caller knows of the sandbox.  A string is NULL if nothing is known. */
struct sandbox_facts {
	struct strvec host_paths, excluded, outputs, hosts, mounts, variables;
	const char *setup, *net;
};

struct briefing {
	const struct sandbox_facts *facts;
	jv uploads;          /* the --put paths, as items of "written" */
	struct buf original; /* what the program's file holds before any attempt */
};

/* Looks at the host's paths.  file is the program's. */
int briefing_gather(struct briefing *briefing, jv record, const char *file, struct error *err);
/* Sets files, original, outputs, setup, network, hosts, mounts and variables. */
void briefing_values(
    const struct briefing *briefing, jv record, const char *file, int shrink_level, jv *values);
void briefing_release(struct briefing *briefing);
