/* A batch's progress line, on a terminal.  Only one thread at a time may call these functions. */
#pragma once
#include "json/json.h"

void progress_start(void);
bool progress_shows(void);
/* Notes that this many records make up this fraction of the input.  0 means that it is unknown. */
void progress_expect(long long records, double fraction);
void progress_count(jv record);
void progress_draw(void);
/* Clears the line before a record is printed, if both go to a terminal. */
void progress_make_way(void);
void progress_end(void);
