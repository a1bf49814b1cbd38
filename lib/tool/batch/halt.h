/* Stopping a batch: the records that have not begun still come out, each with the reason. */
#pragma once
#include "json/json.h"

/* Only the first reason counts. */
void halt(const char *code, const char *message);
/* Halts if every other record would meet this error too, as with a bad key. */
void halt_if_fatal(const struct error *err);
/*
 * Rewords an error so that it halts a batch, whatever its code.  Only an error's code and words
 * pass from one tool to the next, and scripts rely on the codes.
 */
void halt_blame_settings(struct error *err);
bool halt_has_happened(void);
/* Fails with the reason, once the batch has halted. */
int halt_check(struct error *err);
/* The same, and the record then has its error. */
bool halt_refuses(jv *record);
