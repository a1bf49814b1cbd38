/* The limits on a record, which let every tool read it in bounded memory. */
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
/* Returns a record with only the "sandbox" that was seen, so that it can still be deleted. */
jv record_scan_salvage(struct record_scan *scan);
void record_scan_release(struct record_scan *scan);
/* Fills *err with too_large and the limit, and returns -1. */
int record_refuse(enum record_excess excess, struct error *err);

/* size.c: for the tools that print records. */
/* Returns how many of the wanted bytes fit in the record, leaving some room for later tools. */
size_t record_room(jv record, size_t wanted);
/* Appends the record as a line, or fails with too_large if a tool would refuse to read it. */
int record_dump(struct buf *out, jv record, struct error *err);
/* Removes the large keys, so that the record can be printed.  Names the first few in removed. */
void record_keep_small_keys(jv *record, struct buf *removed);
