/*
 * Halts a batch.  The records that have not begun are still printed, with the reason as an error.
 */
#pragma once
#include "json/json.h"

/* Only the first reason counts. */
void halt(const char *code, const char *message);
/* Halts if every other record would meet this error too, as with a bad key. */
void halt_if_fatal(const struct error *err);
bool halt_has_happened(void);
/* If the batch has halted, sets the reason as the record's error and returns true. */
bool halt_refuses(jv *record);
