/*
 * What the model is told about the place where its program will run.  Options can say all of it, so
 * that a request is the same with or without a sandbox.  Where they are silent, the record speaks.
 */
#pragma once
#include "tool/cli.h"
#include "json/json.h"

struct briefing {
	jv uploads;          /* the --put paths, as items of "written" */
	struct buf original; /* what the program's file holds before any attempt */
};

extern const struct cli_option briefing_options[];

/* Looks at the host's paths.  file is the program's. */
int briefing_gather(struct briefing *briefing, jv record, const char *file, struct error *err);
/* Sets files, original, outputs, setup, network, hosts, mounts and variables. */
void briefing_values(
    const struct briefing *briefing, jv record, const char *file, int shrink_level, jv *values);
void briefing_release(struct briefing *briefing);
