/* Stopping a batch: the records that have not begun still come out, each with the reason. */
#pragma once
#include "json/json.h"

/* Only the first reason counts. */
void halt(const char *code, const char *message);
/* Halts if every other record would meet this error too, as with a bad key. */
void halt_if_fatal(const struct error *err);
bool halt_has_happened(void);
/* Once the batch has halted, this gives the record the reason as its error, and returns true. */
bool halt_refuses(jv *record);
