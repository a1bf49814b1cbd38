/* What a record may not exceed, so that every tool can read it in bounded memory. */
#pragma once
#include "json/json.h"

#define RECORD_LIMIT (64 << 20)
#define NESTING_LIMIT 256

/* scan.c: measures one record's text without parsing it.  Start from { 0 }. */
struct record_scan {
	size_t size, memory; /* of its text, and of its values once parsed */
	int depth;
	bool in_string, escaped, in_number;
	bool closed; /* its last bracket has been seen */
	enum record_excess {
		RECORD_FITS,
		RECORD_TOO_LONG,
		RECORD_TOO_DEEP,
		RECORD_TOO_DENSE
	} excess;
	struct buf member, sandbox; /* the text of the key and value under way, and of "sandbox" */
};

/* Takes the next piece of text, and returns how much of it belongs to the record. */
size_t record_scan(struct record_scan *scan, const char *text, size_t len);
/* A new record with only the "sandbox" that was seen, by which that can still be deleted. */
jv record_scan_salvage(struct record_scan *scan);
void record_scan_release(struct record_scan *scan);
/* Fills *err with too_large and the limit, and returns -1. */
int record_refuse(enum record_excess excess, struct error *err);

/* size.c: for the tools that print records. */
/* How many of the wanted bytes can be added to it, leaving some for the tools that follow. */
size_t record_room(jv record, size_t wanted);
/* Appends it as a line, or fails with too_large if a tool would refuse to read that line. */
int record_dump(struct buf *out, jv record, struct error *err);
/* Removes its large keys, so that it can be printed, and lists the first of them. */
void record_keep_small_keys(jv *record, struct buf *removed);
