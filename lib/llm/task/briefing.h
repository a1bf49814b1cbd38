/*
 * What the model is told about the sandbox in which its program will run.  Options can supply all
 * of it, so that --dry-run makes the same request without a sandbox.  A fact that no option
 * supplies is taken from the record.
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

/* Reads the --put paths on the host.  file is the name of the program's file. */
int briefing_gather(struct briefing *briefing, jv record, const char *file, struct error *err);
/* Sets files, original, outputs, setup, network, hosts, mounts and variables. */
void briefing_values(
    const struct briefing *briefing, jv record, const char *file, int shrink_level, jv *values);
/* Sets only those values that are not about files.  It needs no briefing_gather(). */
void briefing_machine(const struct briefing *briefing, jv record, jv *values);
void briefing_release(struct briefing *briefing);
